import pMap from 'p-map';
import { BLAME } from '../../core/diagnosis/node/shortage-thresholds.ts';
import { causeOf } from '../../core/node/cause.ts';
import { type Diagnosis, type Leak, severityRank } from '../../core/node/diagnosis.ts';
import { shortageAmong } from '../../core/node/node-problem.ts';
import type { Restartable } from '../../core/node/node-process.ts';
import { attempt, type Problem, problemOf } from '../../core/node/problem.ts';
import { blamedOf, kubeletOf, type NodeReport } from '../../core/node/report.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import { hasApprovers } from '../../platform/access/clusters.ts';
import type { RestartPolicy } from '../../platform/config/types.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { CauseGroup } from '../nodes/index.ts';
import type { RestartCluster } from './kube/restart-cluster.ts';
import type { RestartsParts } from './parts.ts';
import { PREFLIGHTS_AT_ONCE } from './plan-rollout.ts';
import { type LeftOut, MAX_ROLLOUT_NODES, type StandingApproval } from './rules/approval.ts';
import { clusterRefusal } from './rules/gates.ts';
import { hazardBeyond } from './rules/hazards.ts';
import type { RestartReport, StandingReport } from './rules/report.ts';
import { findingOn } from './rules/shown-diagnosis.ts';
import { isInForce, witnessRefusal } from './rules/standing/standing-approval.ts';

/** What a check, an alert or a digest says about a restart. */
export type Offer = (
  | { readonly kind: 'refused'; readonly problem: Problem }
  /** The catalogue says that a restart does not cure this leak. */
  | { readonly kind: 'useless'; readonly cure: string | null }
  | { readonly kind: 'open'; readonly report: RestartReport }
  /** Several nodes get no pre-flight until someone asks for it, by a button. */
  | {
      readonly kind: 'review';
      readonly cluster: string;
      readonly cause: string;
      readonly nodes: number;
    }
  /** A standing approval sees to all of them, so nobody need be notified. */
  | { readonly kind: 'covered'; readonly approval: StandingApproval }
) & {
  /** The nodes that a standing approval would cover, but for a hazard. */
  readonly needPerson?: readonly LeftOut[];
};

/** Every sweep asks whether an alert is still covered, and a pre-flight takes several calls. */
const HAZARDS_MAX_AGE_MS = 5 * MINUTE_MS;

/** The restarts that checks, alerts and digests offer. Their cost does not grow with the fleet. */
export class Offers {
  readonly #parts: RestartsParts;
  /** By standing approval. */
  readonly #hazards = new Map<string, { atMs: number; nodes: string; found: LeftOut[] }>();

  constructor(parts: RestartsParts) {
    this.#parts = parts;
  }

  /** Null without a leak or a critical suspect. Never fails. */
  async forNode(cluster: Cluster, report: NodeReport, only?: Restartable): Promise<Offer | null> {
    const component = only ?? toBlame(report, cluster.config);
    const { node } = report;
    const finding = findingOn(report, component);
    if (!finding || !callsForRestart(finding)) return null;
    if (!only && freesLittle(finding, report)) return null;
    if (finding.leak?.restartHelps === false) return { kind: 'useless', cure: finding.leak.cure };
    const drafted = await attempt(
      this.#parts.approvalsOf(cluster).draft({ node, component, report }),
    );
    return drafted.ok
      ? { kind: 'open', report: drafted.value }
      : { kind: 'refused', problem: drafted.problem };
  }

  /** The news matters more than its button, so a failure here only costs the button. */
  async forCause(group: CauseGroup): Promise<Offer | null> {
    const cluster = this.#parts.clusters.find(({ name }) => name === group.cluster);
    // With restarts off, saying so in every digest would be noise.
    if (!cluster || !hasApprovers(cluster)) return null;
    try {
      const names = group.nodes.map(({ node }) => node);
      const { approval, needPerson } = await this.#coverOf(cluster, group.nodes[0].leak, names);
      if (approval) return { kind: 'covered', approval };
      const offer = await this.#byClick(cluster, group);
      return offer && { ...offer, needPerson };
    } catch (error) {
      const problem = { ...problemOf(error), cluster: cluster.name };
      this.#parts.log.warn(problem, 'No restart could be offered');
      return null;
    }
  }

  /** The standing approvals that a digest lists. Never fails. */
  async standingIn(name: string): Promise<StandingReport[]> {
    const read = await attempt(this.#parts.approvalsOf({ name }).ledger());
    return (read.ok ? read.value.standingApprovals : [])
      .filter(({ state }) => state.kind === 'active' || state.kind === 'suspended')
      .map((approval) => ({ ...approval, cluster: name }));
  }

  /** The standing approval that sees to this leak on all of these nodes, with no person's help. */
  async cover(
    cluster: Cluster,
    leak: Leak,
    nodes: readonly string[],
  ): Promise<StandingApproval | null> {
    return (await this.#coverOf(cluster, leak, nodes)).approval ?? null;
  }

  async #coverOf(
    cluster: Cluster,
    leak: Leak,
    nodes: readonly string[],
  ): Promise<{ approval?: StandingApproval; needPerson?: LeftOut[] }> {
    if (cluster.config.RESTART_STANDING_MAX === 0 || leak.restartHelps === false) return {};
    const approvals = this.#parts.approvalsOf(cluster);
    const ledger = await approvals.ledger();
    if (clusterRefusal(ledger) ?? witnessRefusal(ledger)) return {};
    const uncovered = new Set(nodes);
    for (const approval of ledger.standingApprovals) {
      const { cause, selector } = approval;
      if (cause !== causeOf(leak) || !isInForce(ledger, approval)) continue;
      if (selector === null) uncovered.clear();
      else for (const { name } of await cluster.nodes.list({ selector })) uncovered.delete(name);
      if (uncovered.size > 0) continue;
      const needPerson = await this.#hazardsUnder(approval, approvals.cluster, nodes, ledger.nowMs);
      return needPerson.length > 0 ? { needPerson } : { approval };
    }
    return {};
  }

  async #hazardsUnder(
    { id, component }: StandingApproval,
    cluster: RestartCluster,
    names: readonly string[],
    nowMs: number,
  ): Promise<LeftOut[]> {
    for (const [key, { atMs }] of this.#hazards) {
      if (Math.abs(nowMs - atMs) > HAZARDS_MAX_AGE_MS) this.#hazards.delete(key);
    }
    const nodes = names.slice(0, MAX_ROLLOUT_NODES).toSorted().join();
    const known = this.#hazards.get(id);
    if (known?.nodes === nodes) return known.found;
    const found = await hazardsAmong(cluster, names, component);
    this.#hazards.set(id, { atMs: nowMs, nodes, found });
    return found;
  }

  async #byClick(cluster: Cluster, { cause, nodes }: CauseGroup): Promise<Offer | null> {
    const [{ node, leak }] = nodes;
    const component = leak.component?.id ?? 'kubelet';
    if (component !== 'kubelet' && component !== 'runtime') return null;
    // As with all restarts, that these are off is not said in every digest.
    if (component === 'runtime' && !cluster.config.RESTART_RUNTIME) return null;
    if (nodes.length > 1 && leak.restartHelps !== false) {
      const problem = clusterRefusal(await this.#parts.approvalsOf(cluster).ledger());
      if (problem) return { kind: 'refused', problem };
      return { kind: 'review', cluster: cluster.name, cause, nodes: nodes.length };
    }
    const target = { cluster: cluster.name, node };
    const last = (await this.#parts.nodes.history(target))?.last;
    return last ? this.forNode(cluster, last.report, component) : null;
  }
}

/**
 * The nodes whose restart only a person may approve, among the first few. A standing approval asks
 * for a person about any later one when that is due.
 */
export async function hazardsAmong(
  cluster: RestartCluster,
  nodes: readonly string[],
  component: Restartable,
): Promise<LeftOut[]> {
  const preflight = async (node: string): Promise<LeftOut[]> => {
    const found = await attempt(cluster.preflight(node, 'preview', component));
    const problem = found.ok && hazardBeyond(found.value);
    return problem ? [{ node, problem }] : [];
  };
  return (
    await pMap(nodes.slice(0, MAX_ROLLOUT_NODES), preflight, { concurrency: PREFLIGHTS_AT_ONCE })
  ).flat();
}

/** A message has one restart button. Where both programs leak, it is for the one that does more good. */
function toBlame(report: NodeReport, policy: RestartPolicy): Restartable {
  const runtime = findingOn(report, 'runtime');
  const kubelet = kubeletOf(report);
  if (!kubelet.leak) return 'runtime';
  if (!runtime?.leak || runtime.leak.restartHelps === false || !policy.RESTART_RUNTIME) {
    return 'kubelet';
  }
  const isWorse = severityRank(runtime.severity) > severityRank(kubelet.severity);
  return isWorse || kubelet.leak.restartHelps === false ? 'runtime' : 'kubelet';
}

/** A button under "a pod has filled the node" would be taken for the cure. */
function freesLittle(finding: Diagnosis, report: NodeReport): boolean {
  const shortage = shortageAmong(report.problems);
  if (!shortage || shortage.severity === 'low' || !report.cause || blamedOf(report) === finding)
    return false;
  const share = (finding.rssBytes ?? 0) / (report.memory.capacityBytes ?? Infinity);
  return !finding.leak || share < BLAME.largeLeakShare;
}

function callsForRestart({ verdict, severity }: Pick<Diagnosis, 'verdict' | 'severity'>): boolean {
  return verdict === 'leak' || (verdict === 'suspect' && severity === 'critical');
}
