import pMap from 'p-map';
import { type Catalogue, entriesFor, isAffectedVersion } from '../../core/diagnosis/catalogue.ts';
import { SPECS } from '../../core/diagnosis/components/components.ts';
import type { NodeInfo } from '../../core/node/node.ts';
import type { Reading } from '../../core/node/reading.ts';
import { kubeletOf, type NodeReport } from '../../core/node/report.ts';
import type { Cluster, Survey } from '../../platform/kube/cluster.ts';
import type { Clock } from '../../platform/system/clock-port.ts';
import { ownTurn } from '../../platform/system/event-loop.ts';
import {
  assess,
  type AssessParts,
  fullProbe,
  isInTransit,
  memoryRepository,
  metricsProbe,
} from '../nodes/index.ts';
import { NOT_REACHED, readNodes } from './read-nodes.ts';
import { memberOf, type NamedMember, newlyImplicated, peersAmong } from './rules/cluster-peers.ts';

const CHECKED_AT_ONCE = 4;
/** An empty kubelet's heap is worth about this many pods. */
const IDLE_PODS = 45;

export interface ScanOptions {
  readonly catalogue: Catalogue;
  readonly clock: Clock;
  readonly selector: string | null;
  /** The most nodes that get a whole check, with profiles. */
  readonly maxChecks: number;
  /** `steps` more are to do, or one more is done. */
  readonly progress?: { plan(steps: number): void; step(): void };
}

export interface Scan {
  readonly reports: readonly NodeReport[];
  /** Joining or leaving, and silent. They have no report. */
  readonly inTransit: readonly string[];
  /** How many were judged by their metrics alone. */
  readonly unchecked: number;
}

/** Every kubelet of a cluster, with no store: for the terminal, and for while the store is away. */
export async function scanCluster(cluster: Cluster, options: ScanOptions): Promise<Scan> {
  const { catalogue, clock, selector, maxChecks, progress } = options;
  const nodes = await cluster.nodes.list({ selector: selector ?? undefined });
  progress?.plan(nodes.length + Math.min(nodes.length, maxChecks));
  const readsByNode = await readNodes(cluster, nodes, {
    onRead: () => progress?.step(),
  });
  const spec = SPECS.kubelet;
  const reportsByNode = new Map<string, NodeReport>();
  const members = (): NamedMember[] =>
    nodes.flatMap((node) => {
      const read = readsByNode.get(node.name);
      const report = reportsByNode.get(node.name);
      const leak = report ? kubeletOf(report).leak : null;
      return read?.ok ? memberOf(spec, node, read.value, leak) : [];
    });
  const peers = peersAmong(spec, catalogue, members());
  const parts = { catalogue, repository: memoryRepository(peers) };
  const nowMs = clock.nowMs();
  const judge = async (
    known: AssessParts,
    node: NodeInfo,
    survey?: Survey,
  ): Promise<NodeReport> => {
    const read = readsByNode.get(node.name) ?? NOT_REACHED;
    const probe = metricsProbe({ cluster, node }, read, nowMs, { survey });
    const { report } = await assess(known, probe);
    reportsByNode.set(node.name, report);
    await ownTurn();
    return report;
  };

  const inTransit: string[] = [];
  const measured: { node: NodeInfo; suspicion: number }[] = [];
  for (const node of nodes) {
    const read = readsByNode.get(node.name) ?? NOT_REACHED;
    if (!read.ok && isInTransit(node, false, nowMs)) {
      inTransit.push(node.name);
      continue;
    }
    const report = await judge(parts, node);
    if (read.ok) measured.push({ node, suspicion: suspicionOf(report, read.value, catalogue) });
  }

  const chosen = measured.sort((a, b) => b.suspicion - a.suspicion).slice(0, maxChecks);
  const check = async ({ node }: { node: NodeInfo }): Promise<void> => {
    const { report } = await assess(parts, fullProbe({ cluster, node }, clock));
    reportsByNode.set(node.name, report);
    progress?.step();
  };
  await pMap(chosen, check, { concurrency: CHECKED_AT_ONCE });
  // What the profiles proved counts for the nodes that had none.
  const unchecked = measured.slice(chosen.length);
  const checked = members();
  const informed = peersAmong(spec, catalogue, checked);
  const implicated = newlyImplicated(spec, checked, peers, informed);
  const repository = memoryRepository(informed);
  // Without the memory that its node has left, a leak that is minutes from evictions would be `low`.
  const judgeAgain = async ({ node }: { node: NodeInfo }): Promise<void> => {
    const first = reportsByNode.get(node.name);
    if (!implicated.has(node.name) && first && isUnremarkable(first)) return;
    const survey = await cluster.sources.kubelet.survey(node, { withPods: false });
    await judge({ catalogue, repository }, node, survey);
  };
  await pMap(unchecked, judgeAgain, { concurrency: cluster.config.SWEEP_CONCURRENCY });
  return { reports: [...reportsByNode.values()], inTransit, unchecked: unchecked.length };
}

/** Only an order for spending profiles: memory for each pod, weighted by the other signs. */
function suspicionOf(report: NodeReport, reading: Reading, catalogue: Catalogue): number {
  const bytes = (reading.liveHeapBytes ?? reading.rssBytes) + (reading.stackBytes ?? 0);
  const perPod = bytes / ((reading.pods ?? 0) + IDLE_PODS);
  const { component, version } = kubeletOf(report);
  const byVersion = isAffectedVersion(entriesFor(catalogue, component), version) ? 2 : 1;
  return perPod * byVersion * (isUnremarkable(report) ? 1 : 100);
}

function isUnremarkable(report: NodeReport): boolean {
  return kubeletOf(report).verdict === 'healthy' && report.problems.length === 0;
}
