import pMap from 'p-map';
import { componentOf, processOf, type Restartable } from '../../core/node/node-process.ts';
import { type Attempt, attempt, badCommand, ProblemError } from '../../core/node/problem.ts';
import { keyOf } from '../../core/node/target.ts';
import { truncate } from '../../core/node/units.ts';
import type { Access } from '../../platform/access/access.ts';
import type { Actor, Person } from '../../platform/access/actor.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import {
  type Checker,
  type FoundNode,
  leakingProcesses,
  type NodeRepository,
  type Resolution,
  resolveKey,
  resolveNode,
} from '../nodes/index.ts';
import { findingOn, type Wish } from './draft-request.ts';
import { requireApprover } from './require-approver.ts';
import type { Decision, RequestsOf, RestartRequests, Shown } from './restart-requests.ts';
import type { WholeCause } from './rollout-offers.ts';
import { type Click, CLOSED, hazardBeyond, NO_HAZARDS } from './rules/decisions.ts';
import type { About } from './rules/ledger.ts';
import type { RestartReport, RolloutOffer } from './rules/restart-offer.ts';
import {
  MAX_ROLLOUT_NODES,
  type MessageRef,
  type RestartRequest,
  type Rollout,
  termsOf,
} from './rules/restart-request.ts';
import { secondReading } from './second-reading.ts';

export interface RestartServiceParts {
  readonly access: Access;
  readonly clusters: readonly Cluster[];
  readonly checker: Checker;
  readonly nodes: NodeRepository;
  readonly requestsOf: RequestsOf;
}

export type Asked =
  /** A restart never guesses: anything short of a whole name is put back to the person. */
  | { readonly kind: 'unresolved'; readonly typed: string; readonly resolution: Resolution }
  | { readonly kind: 'request'; readonly report: RestartReport }
  | AskedRollout;

export interface AskedRollout {
  readonly kind: 'rollout';
  readonly cluster: string;
  readonly component: Restartable;
  readonly nodes: readonly string[];
  readonly offer: Attempt<RolloutOffer>;
}

/** A press of a button that carries a request's, a rollout's or a draft's id. */
export interface Press extends Omit<Click, 'by' | 'name'> {
  readonly id: string;
}

export interface Terms extends Pick<Wish, 'component' | 'emergency'> {
  /** The name is a thread's subject, and was not typed. */
  readonly isImplied?: boolean;
}

const MAX_REASON_LENGTH = 300;
const CHECKED_AT_ONCE = 4;

/** The use cases that ask for, approve and call off restarts. */
export class RestartService {
  readonly #parts: RestartServiceParts;

  constructor(parts: RestartServiceParts) {
    this.#parts = parts;
  }

  /**
   * Anyone may ask. An emergency, which takes one name, is an approver's. It is an approval too,
   * unless there is a hazard to show first.
   */
  async ask(person: Person, names: readonly string[], terms: Terms): Promise<Asked> {
    const found: FoundNode[] = [];
    for (const typed of names) {
      const resolution = await resolveNode(this.#parts.access.clustersOf(person), typed);
      if (resolution.kind !== 'found' || !resolution.certain) {
        return { kind: 'unresolved', typed, resolution };
      }
      found.push(resolution.target);
    }
    const [first, second] = found;
    if (!first) throw badCommand('Say which node to restart.', 'Give its whole name.');
    return second
      ? this.#askForMany(person, first.cluster, found, componentOf(terms))
      : this.#askForOne(person, first, terms);
  }

  async askByKey(person: Person, key: string): Promise<Asked> {
    return this.#askForOne(
      person,
      await resolveKey(this.#parts.access.clustersOf(person), key),
      {},
    );
  }

  /** A rolling restart of the nodes that have one cause now. `key` is from a `CauseOffer`. */
  async askForCause(person: Person, key: string): Promise<AskedRollout> {
    const { access, nodes, requestsOf } = this.#parts;
    for (const cluster of access.clustersOf(person)) {
      const leaking = leakingProcesses(await nodes.roster(cluster.name)).filter(
        ({ cause }) => keyOf(cluster.name, cause) === key,
      );
      const [first] = leaking;
      if (!first) continue;
      const component = componentOf(first);
      const whole: WholeCause = {
        cause: first.cause,
        component,
        members: leaking.map(processOf),
        lastDiagnosisOf: async (node) =>
          (await nodes.history({ cluster: cluster.name, node }))?.last?.report,
      };
      const offer = await attempt(requestsOf(cluster).askForCause(whole, person.userId));
      const names = leaking.map(({ node }) => node);
      return { kind: 'rollout', cluster: cluster.name, component, nodes: names, offer };
    }
    throw new ProblemError({
      code: 'cause-gone',
      cause: 'No node that this channel may see has that leak any more.',
      next: 'See the fleet as it is now with `/kubelet-check all`.',
    });
  }

  async approve(person: Person, { id, ...click }: Press): Promise<RestartReport> {
    const found = await this.#locate(person, id);
    if (!found) return this.#refuseClosed(person, id);
    const { cluster, requests, item } = found;
    await requireApprover(this.#parts, person, cluster, item);
    return settled(await requests.approve(id, { ...click, by: person.userId, name: person.name }));
  }

  /** Anyone may: calling a restart off is never the unsafe choice. */
  async callOff(person: Person, { id, ...click }: Press): Promise<RestartReport> {
    const found = await this.#locate(person, id);
    if (!found) throw new ProblemError(CLOSED);
    return settled(await found.requests.callOff(id, { ...click, by: person.userId }));
  }

  /** Has a message rewritten as its request moves on. If this fails, a click attaches it too. */
  async follow(
    actor: Actor,
    clusterName: string,
    shown: Shown,
    message: MessageRef,
  ): Promise<void> {
    for (const cluster of this.#parts.access.clustersOf(actor, clusterName)) {
      await attempt(this.#parts.requestsOf(cluster).attach(shown, message));
    }
  }

  /** What a button's id stands for now, in any cluster. Null once it stands for nothing. */
  async behindButton(id: string): Promise<RestartRequest | Rollout | null> {
    const { clusters, requestsOf } = this.#parts;
    const found = await Promise.all(clusters.map((cluster) => requestsOf(cluster).find(id)));
    return found.find((item) => item !== null) ?? null;
  }

  async #askForOne(person: Person, found: FoundNode, terms: Terms): Promise<Asked> {
    const { component, emergency: reason, isImplied = false } = terms;
    const emergency = reason && truncate(reason, MAX_REASON_LENGTH);
    const { cluster, node } = found;
    const requests = this.#parts.requestsOf(cluster);
    const by = person.userId;
    if (emergency) await requireApprover(this.#parts, person, cluster, { node: node.name });
    const { report } = await this.#parts.checker.check(found);
    if (reason) {
      const isRuntimeAtIssue =
        !!findingOn(report, 'runtime')?.leak ||
        !!(await requests.ledger()).openRequest({ node: node.name, component: 'runtime' });
      const typed = { target: found, component, reason, isImplied, isRuntimeAtIssue };
      const doubt = await secondReading(this.#parts.access.clustersOf(person), typed);
      if (doubt) throw doubt;
    }
    const offer = await requests.ask(node.name, { by, component, report, emergency });
    if (offer.kind === 'refused') {
      const cause = `No restart of \`${node.name}\`. ${offer.problem.cause}`;
      throw new ProblemError({ ...offer.problem, cause });
    }
    const { request, wait } = offer;
    if (emergency && request.state.kind === 'pending' && !hazardBeyond(request, NO_HAZARDS)) {
      const decision = await requests.approve(request.id, {
        by,
        name: person.name,
        terms: termsOf(request),
      });
      return { kind: 'request', report: settled(decision) };
    }
    const item = { ...request, requestedBy: by };
    return { kind: 'request', report: { cluster: cluster.name, item, wait, rollout: null } };
  }

  async #askForMany(
    person: Person,
    cluster: Cluster,
    found: readonly FoundNode[],
    component: Restartable,
  ): Promise<Asked> {
    const distinct = [...new Map(found.map((each) => [each.node.name, each])).values()];
    if (found.some((each) => each.cluster !== cluster) || distinct.length > MAX_ROLLOUT_NODES) {
      throw badCommand(
        `A rolling restart by name covers at most ${MAX_ROLLOUT_NODES} nodes, all of one cluster.`,
        'Split the list, or restart all that have one leak with the button in `/kubelet-check all`.',
      );
    }
    const diagnoses = await pMap(
      distinct,
      async (each) => (await this.#parts.checker.check(each)).report,
      { concurrency: CHECKED_AT_ONCE },
    );
    const requests = this.#parts.requestsOf(cluster);
    const offer = await attempt(requests.askRollout(diagnoses, person.userId, component));
    const nodes = distinct.map(({ node }) => node.name);
    return { kind: 'rollout', cluster: cluster.name, component, nodes, offer };
  }

  async #locate(
    person: Person,
    id: string,
  ): Promise<{ cluster: Cluster; requests: RestartRequests; item: About } | null> {
    const { access, requestsOf } = this.#parts;
    for (const cluster of access.clustersOf(person)) {
      const requests = requestsOf(cluster);
      const item = await requests.find(id);
      if (item) return { cluster, requests, item };
    }
    return null;
  }

  async #refuseClosed(person: Person, id: string): Promise<never> {
    const { access, requestsOf } = this.#parts;
    const [only, another] = access.clustersOf(person);
    if (only && !another) await requestsOf(only).deny({ id }, person.userId, CLOSED);
    throw new ProblemError(CLOSED);
  }
}

function settled({ refusal, report }: Decision): RestartReport {
  if (refusal || !report) throw new ProblemError(refusal ?? CLOSED);
  return report;
}
