import { uniqBy } from 'es-toolkit/array';
import pMap from 'p-map';
import { componentOf, processOf, type Restartable } from '../../core/node/node-process.ts';
import { attempt, badCommand, ProblemError } from '../../core/node/problem.ts';
import { keyOf } from '../../core/node/target.ts';
import { truncate } from '../../core/node/units.ts';
import type { Person } from '../../platform/access/actor.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import {
  type FoundNode,
  leakingProcesses,
  type Resolution,
  resolveKey,
  resolveNode,
} from '../nodes/index.ts';
import type { DecisionService } from './decision-service.ts';
import type { RestartsParts } from './parts.ts';
import type { Wish } from './preflight.ts';
import { planForCause, planForNodes, type WholeCause } from './plan-rollout.ts';
import { MAX_ROLLOUT_NODES } from './rules/approval.ts';
import { hazardBeyond, termsOf } from './rules/hazards.ts';
import { type ApprovalReport, isPending } from './rules/report.ts';
import type { RolloutPlan } from './rules/rollout.ts';
import { findingOn } from './rules/shown-diagnosis.ts';
import { secondReading } from './second-reading.ts';

export type Asked =
  /** A restart never guesses: anything short of a whole name is put back to the person. */
  | { readonly typed: string; readonly resolution: Resolution }
  /** A rollout's `plan` has all its nodes, of which its report has the first. */
  | { readonly report: ApprovalReport; readonly plan?: RolloutPlan };

export interface Terms extends Pick<Wish, 'component' | 'emergency'> {
  /** The name is a thread's subject, and was not typed. */
  readonly isImplied?: boolean;
}

const MAX_REASON_LENGTH = 300;
const CHECKED_AT_ONCE = 4;

/** The use cases that ask for the restart of a node, or of a list of nodes. */
export class RestartService {
  readonly #parts: RestartsParts;
  readonly #decisions: DecisionService;

  constructor(parts: RestartsParts, decisions: DecisionService) {
    this.#parts = parts;
    this.#decisions = decisions;
  }

  /**
   * Anyone may ask. An emergency, which takes one name, is an approver's. It is an approval too,
   * unless there is a hazard to show first.
   */
  async ask(person: Person, names: readonly string[], terms: Terms): Promise<Asked> {
    const found: FoundNode[] = [];
    for (const typed of names) {
      const resolution = await resolveNode(this.#parts.access.clustersOf(person), typed);
      if (resolution.kind !== 'found' || !resolution.certain) return { typed, resolution };
      found.push(resolution.target);
    }
    const [first, second] = found;
    if (!first) throw badCommand('Say which node to restart.', 'Give its whole name.');
    return second
      ? this.#askForMany(person, first.cluster, found, componentOf(terms))
      : this.#askForOne(person, first, terms);
  }

  async askByKey(person: Person, key: string): Promise<Asked> {
    const found = await resolveKey(this.#parts.access.clustersOf(person), key);
    return this.#askForOne(person, found, {});
  }

  /** A rolling restart of the nodes that have one cause now. `key` is from an `Offer`. */
  async askForCause(person: Person, key: string): Promise<Asked> {
    const { access, nodes, approvalsOf } = this.#parts;
    for (const cluster of access.clustersOf(person)) {
      const leaking = leakingProcesses(await nodes.roster(cluster.name)).filter(
        ({ cause }) => keyOf(cluster.name, cause) === key,
      );
      const [first] = leaking;
      if (!first) continue;
      const whole: WholeCause = {
        cause: first.cause,
        component: componentOf(first),
        members: leaking.map(processOf),
        lastReportOf: async (node) =>
          (await nodes.history({ cluster: cluster.name, node }))?.last?.report,
      };
      const plan = await planForCause(approvalsOf(cluster), whole);
      return { report: await approvalsOf(cluster).askForList(plan, person.userId), plan };
    }
    throw new ProblemError({
      code: 'cause-gone',
      cause: 'No node that this channel may see has that leak any more.',
      next: 'See the fleet as it is now with `/kubelet-check all`.',
    });
  }

  async #askForOne(person: Person, found: FoundNode, terms: Terms): Promise<Asked> {
    const { component, emergency: reason, isImplied = false } = terms;
    const emergency = reason && truncate(reason, MAX_REASON_LENGTH);
    const { cluster, node } = found;
    const { access, checker, approvalsOf } = this.#parts;
    const approvals = approvalsOf(cluster);
    if (emergency) await this.#decisions.requireApprover(person, cluster, { node: node.name });
    const { report: checked } = await checker.check(found);
    if (reason) {
      const ledger = await approvals.ledger();
      const runtime = { node: node.name, component: 'runtime' } as const;
      const isRuntimeAtIssue = !!(
        findingOn(checked, 'runtime')?.leak ??
        ledger.openRestart(runtime) ??
        ledger.pendingApproval(runtime)
      );
      const typed = { target: found, component, reason, isImplied, isRuntimeAtIssue };
      const doubt = await secondReading(access.clustersOf(person), typed);
      if (doubt) throw doubt;
    }
    const wish = { node: node.name, component, report: checked, emergency };
    const asked = await attempt(approvals.askForNode(wish, person.userId));
    if (!asked.ok) {
      const cause = `No restart of \`${node.name}\`. ${asked.problem.cause}`;
      throw new ProblemError({ ...asked.problem, cause });
    }
    const report = asked.value;
    if (!emergency || !isPending(report) || hazardBeyond(report)) return { report };
    return { report: await this.#decisions.approve(person, report.id, termsOf(report)) };
  }

  async #askForMany(
    person: Person,
    cluster: Cluster,
    found: readonly FoundNode[],
    component: Restartable,
  ): Promise<Asked> {
    const distinct = uniqBy(found, ({ node }) => node.name);
    if (found.some((each) => each.cluster !== cluster) || distinct.length > MAX_ROLLOUT_NODES) {
      throw badCommand(
        `A rolling restart by name covers at most ${MAX_ROLLOUT_NODES} nodes, all of one cluster.`,
        'Split the list, or restart all that have one leak with the button in `/kubelet-check all`.',
      );
    }
    const reports = await pMap(
      distinct,
      async (each) => (await this.#parts.checker.check(each)).report,
      { concurrency: CHECKED_AT_ONCE },
    );
    const approvals = this.#parts.approvalsOf(cluster);
    const plan = await planForNodes(approvals, reports, component);
    return { report: await approvals.askForList(plan, person.userId), plan };
  }
}
