import * as z from 'zod';
import { attempt } from '../../../core/node/problem.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { urgencyOf } from '../../../core/node/worst-first.ts';
import { isDirect, isGroupId } from '../../../platform/access/actor.ts';
import type { People } from '../../../platform/access/people.ts';
import type { Posted } from '../../../platform/slack/chat-memory.ts';
import type { Conversation } from '../../../platform/slack/conversation.ts';
import type { Rendering } from '../../../platform/slack/message.ts';
import type { Followed, MessagesOf } from '../../../platform/slack/messages.ts';
import { notice, type View } from '../../../platform/slack/views/blocks.ts';
import { urgent } from '../../../platform/slack/views/notifying.ts';
import {
  NumberOrNull,
  StoredSeverity,
  TextOrNull,
} from '../../../platform/store/common-schemas.ts';
import type { RestartsParts } from '../parts.ts';
import { type ApprovalReport, isFinal, isPending, nodesOf, reportOf } from '../rules/report.ts';
import { approverCallView, noRecordView } from '../views/notices.ts';
import { restartView } from '../views/restart.ts';
import { rolloutView } from '../views/rollout.ts';
import { standingView } from '../views/standing.ts';

/** A large user group must not become a flood of DMs. */
const MAX_CALLED = 10;

const Approved = z.object({
  cluster: z.string(),
  id: z.string(),
  /** Who clicked there, and so gets the outcome in a DM if the message is out of reach. */
  userId: TextOrNull,
});

const Call = z.object({
  cluster: z.string(),
  id: z.string(),
  /** A channel gets a reply that names the approvers. A person gets the offer itself. */
  to: z.union([
    z.object({ channel: z.string(), thread: TextOrNull }),
    z.object({ userId: z.string() }),
  ]),
  approvers: z.array(z.string()),
  urgency: z
    .object({ severity: StoredSeverity, node: z.string(), more: z.number(), leftMs: NumberOrNull })
    .nullable(),
});
type Call = z.infer<typeof Call>;

export const APPROVAL_MESSAGE = 'approval';

export function reportView(report: ApprovalReport): View {
  if (report.scope === 'node') return restartView(report);
  return report.scope === 'list' ? rolloutView(report) : standingView(report);
}

/** The messages that are about one approval: they follow it to its end, and call its approvers. */
export class ApprovalMessages {
  readonly #parts: RestartsParts;
  readonly #own: MessagesOf<z.infer<typeof Approved>>;
  readonly #calls: MessagesOf<Call>;

  constructor(parts: RestartsParts) {
    this.#parts = parts;
    this.#own = parts.messages.register({
      name: APPROVAL_MESSAGE,
      subject: Approved,
      render: async ({ cluster, id, userId }) => {
        const report = await this.#find(cluster, id);
        if (report === 'unknown') return { view: noRecordView(cluster, id) };
        if (!report) return null;
        const isAskedAgain = isPending(report) && report.consents.length === 0;
        const deservesDm =
          userId !== null && report.scope !== 'cause' && (isFinal(report) || isAskedAgain);
        return { ...renderingOf(report), to: deservesDm ? [{ channel: userId }] : [] };
      },
    });
    this.#calls = parts.messages.register({
      name: 'approver-call',
      subject: Call,
      render: async ({ cluster, id, to, approvers, urgency }, { posted, failure }) => {
        const report = await this.#find(cluster, id);
        if (report === 'unknown') return posted && { view: noRecordView(cluster, id) };
        if (!report || failure?.refusals) return null;
        if (!isPending(report)) return posted && renderingOf(report);
        if ('channel' in to)
          return { view: urgent(urgency, approverCallView(report, approvers)), to: [to] };
        const view = urgent(urgency, reportView(report));
        return { view, changes: 'later', to: [{ channel: to.userId }] };
      },
    });
  }

  /** Says it in a new message, which then follows it. Null where the bot could not post that itself. */
  async post(conversation: Conversation, report: ApprovalReport): Promise<Posted | null> {
    const { cluster, id, consents } = report;
    const view = reportView(report);
    const posted = await conversation.say(view);
    if (report.scope === 'list' && report.tally.nodes === 0) return posted;
    const userId = consents.length > 0 ? conversation.person.userId : null;
    if (posted) {
      await this.#follow({ ...posted, view }, report, userId);
    } else if (userId !== null) {
      await attempt(this.#own.send(`${id}/${userId}`, [cluster], { cluster, id, userId }));
      await conversation.whisper(
        notice('That message cannot be updated here, so the outcome will come in a DM.'),
      );
    }
    await this.callApprovers(conversation, report, posted?.ts ?? null);
    return posted;
  }

  /** Makes the message that was clicked follow it. */
  async takeOver({ origin }: Conversation, report: ApprovalReport): Promise<void> {
    const { channelId: channel, source, responseUrl, userId } = origin;
    await this.#follow({ channel, ts: source?.ts ?? '', responseUrl }, report, userId);
  }

  /** Whether the message that was clicked is kept true already. */
  async isFollowed({ origin: { channelId, source } }: Conversation): Promise<boolean> {
    return !!source && this.#parts.messages.isFollowed({ channel: channelId, ts: source.ts });
  }

  /** Tells the approvers, once a day, if the person cannot go on without them. It never fails. */
  async callApprovers(
    conversation: Conversation,
    report: ApprovalReport,
    threadTs: string | null,
  ): Promise<void> {
    if (!isPending(report)) return;
    await this.#call(conversation, report, threadTs).catch((err: unknown) =>
      conversation.log.warn({ err }, 'an approver was not notified'),
    );
  }

  async #call(
    conversation: Conversation,
    report: ApprovalReport,
    threadTs: string | null,
  ): Promise<void> {
    const { access, people, nodes, clock } = this.#parts;
    const { person, origin } = conversation;
    const { id, cluster: name, consents } = report;
    const [cluster] = access.clustersOf(person, name);
    if (!cluster) return;
    if (consents.length === 0 && !(await access.approverRefusal(person.userId, cluster))) return;
    const isAwaited = (approver: string): boolean => !consents.some(({ by }) => by === approver);
    const approvers = cluster.config.RESTART_APPROVERS.filter(isAwaited);
    const roster = await nodes.roster(name);
    const urgency = urgencyOf(
      nodesOf(report).flatMap((node) => roster.get(node)?.brief ?? []),
      clock.nowMs(),
    );
    const call = { cluster: name, id, approvers, urgency };
    const key = [id, consents.length, Math.floor(clock.nowMs() / DAY_MS)].join('/');

    if (isDirect(origin.channelId)) {
      const called = (await peopleAmong(people, approvers)).filter(isAwaited).slice(0, MAX_CALLED);
      for (const userId of called)
        await this.#calls.send(`${key}/${userId}`, [name], { ...call, to: { userId } });
    } else if (!(await this.#calls.get(key))) {
      const to = { channel: origin.channelId, thread: origin.threadTs ?? threadTs };
      const { failure } = await this.#calls.send(key, [name], { ...call, to });
      // Where the bot is no member, only an answer to the person's own command gets through.
      if (failure?.refusals)
        await conversation.say(urgent(urgency, approverCallView(report, approvers)));
    }
  }

  /** If this fails, the next click there makes up for it. */
  async #follow(
    where: Followed,
    { cluster, id }: ApprovalReport,
    userId: string | null,
  ): Promise<void> {
    const place = { channel: where.channel, ts: where.ts };
    await attempt(this.#own.follow(where, [cluster], { cluster, id, userId }));
    const approvals = this.#parts.approvalsOf({ name: cluster });
    await attempt(approvals.edit(id, (_, approval) => (approval.place = place)));
  }

  /** Null where its messages must stay as they are. */
  async #find(name: string, id: string): Promise<ApprovalReport | 'unknown' | null> {
    if (!this.#parts.access.clusterNames.includes(name)) return null;
    const ledger = await this.#parts.approvalsOf({ name }).ledger();
    return ledger.restart(id)?.isForgotten ? null : (reportOf(ledger, id) ?? 'unknown');
  }
}

function renderingOf(report: ApprovalReport): Pick<Rendering, 'view' | 'changes'> {
  const view = reportView(report);
  if (isFinal(report)) return { view };
  const isBusy = report.scope !== 'node' && report.state.kind === 'active';
  return { view, changes: isBusy ? 'progress' : 'later' };
}

/** Users and the members of user groups, one by one. A group that cannot be listed gives none. */
export async function peopleAmong(people: People, ids: readonly string[]): Promise<string[]> {
  const lists = ids.map(async (id) =>
    isGroupId(id) ? people.membersOf(id).catch(() => []) : [id],
  );
  return [...new Set((await Promise.all(lists)).flat())];
}
