import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import type { NodeReport } from '../../core/node/report.ts';
import type { ProgressBar } from '../../platform/cli/progress-bar.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Clock } from '../../platform/system/clock.ts';
import { type NodeRepository, nodesInMemory } from '../nodes/index.ts';
import { sweep } from './sweep.ts';

export const DEFAULT_PROFILES = 100;

export interface ScanOptions {
  readonly catalogue: Catalogue;
  readonly clock: Clock;
  readonly selector: string | null;
  /** The most nodes that get a whole check, with profiles. */
  readonly maxChecks: number;
  /** For a caller that wants more than the reports. It must be empty. */
  readonly nodes?: NodeRepository;
  readonly progress?: Pick<ProgressBar, 'plan' | 'step'>;
}

export interface Scan {
  readonly reports: readonly NodeReport[];
  /** Joining or leaving, and silent. They have no report. */
  readonly inTransit: readonly string[];
  /** How many were judged by their metrics alone. */
  readonly unchecked: number;
}

/** A sweep over a store in memory: for the terminal, and for while the bot's store is away. */
export async function scanCluster(cluster: Cluster, options: ScanOptions): Promise<Scan> {
  const { catalogue, clock, selector, maxChecks, progress } = options;
  const config = { SWEEP_INTERVAL: 0, SWEEP_MAX_PROFILES: maxChecks };
  const parts = {
    config,
    clusterCount: 1,
    nodes: options.nodes ?? nodesInMemory(),
    catalogue,
    leakProfiles: null,
    clock,
  };
  const reportsByNode = new Map<string, NodeReport>();
  const onReport = (report: NodeReport): void => void reportsByNode.set(report.node, report);
  const roster = await sweep(parts, cluster, { scan: { selector, progress, onReport } });

  const nodes = [...roster.values()];
  const inTransit = nodes
    .filter(({ contact }) => contact === 'in-transit')
    .map(({ brief }) => brief.node);
  for (const node of inTransit) reportsByNode.delete(node);
  const unchecked = nodes.filter(({ contact, profiled }) => contact === 'answered' && !profiled);
  return { reports: [...reportsByNode.values()], inTransit, unchecked: unchecked.length };
}
