import { type Urgency, urgencyOf } from '../../core/node/worst-first.ts';
import type { Access } from '../../platform/access/access.ts';
import { isGroupId, type Person } from '../../platform/access/actor.ts';
import type { People } from '../../platform/access/people.ts';
import type { ChatTables } from '../../platform/slack/chat-records.ts';
import type { Clock } from '../../platform/system/clock-port.ts';
import type { NodeRepository } from '../nodes/index.ts';
import type { Approvable } from './rules/restart-request.ts';

/** A large user group must not become a flood of DMs. */
const MAX_PEOPLE = 10;

export interface ApproverCallParts {
  readonly access: Access;
  readonly people: People;
  readonly nodes: NodeRepository;
  readonly tables: Pick<ChatTables, 'heard'>;
  readonly clock: Clock;
}

/** A request, a rollout or a standing approval that waits for approval. */
export interface Awaited {
  readonly cluster: string;
  readonly item: Pick<Approvable, 'id' | 'approvals'>;
  readonly nodes: readonly string[];
  readonly isStanding?: boolean;
}

export interface ApproverCall {
  /** Users and user groups. */
  readonly approvers: readonly string[];
  readonly isForSecond: boolean;
  readonly urgency: Urgency | null;
}

/** Says when approvers must be told that a restart waits for them. */
export class ApproverCalls {
  readonly #parts: ApproverCallParts;

  constructor(parts: ApproverCallParts) {
    this.#parts = parts;
  }

  /** Null if the person can go on alone, or the approvers have had this call today. */
  async after(
    person: Person,
    { cluster: name, item, nodes }: Awaited,
  ): Promise<ApproverCall | null> {
    const { access, tables, clock } = this.#parts;
    const [cluster] = access.clustersOf(person, name);
    const isForSecond = item.approvals.length > 0;
    if (!cluster || !(isForSecond || (await access.approverRefusal(person.userId, cluster))))
      return null;
    const isNew = await tables.heard.update(`call/${item.id}/${item.approvals.length}`, (atMs) => ({
      value: atMs ?? clock.nowMs(),
      result: atMs === null,
    }));
    if (!isNew) return null;
    const roster = await this.#parts.nodes.roster(name);
    const statuses = nodes.flatMap((node) => roster.get(node)?.brief ?? []);
    const approvers = cluster.config.RESTART_APPROVERS.filter((id) => !hasApproved(item, id));
    return { approvers, isForSecond, urgency: urgencyOf(statuses, clock.nowMs()) };
  }

  /** The approvers one by one, for a request that is in no channel of theirs. */
  async peopleOf({ approvers }: ApproverCall, { item }: Awaited): Promise<string[]> {
    const membersOf = async (id: string): Promise<readonly string[]> =>
      isGroupId(id) ? [...(await this.#parts.people.membersOf(id))] : [id];
    const all = new Set((await Promise.all(approvers.map(membersOf))).flat());
    return [...all].filter((id) => !hasApproved(item, id)).slice(0, MAX_PEOPLE);
  }
}

function hasApproved({ approvals }: Awaited['item'], id: string): boolean {
  return approvals.some(({ by }) => by === id);
}
