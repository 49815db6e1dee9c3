// Measures whole clusters, and shows what it found to people, to Prometheus and to other programs.
import type { Running, Services } from '../../platform/feature.ts';
import { guarded } from '../../platform/http/guarded-route.ts';
import { openTables } from '../../platform/store/record-table.ts';
import { probeWrites } from '../../platform/store/write-probe.ts';
import type { NodesFeature } from '../nodes/index.ts';
import { ClusterViews } from './cluster-views.ts';
import { diagnosesRoute } from './diagnoses-route.ts';
import { registerFleetGauges } from './metrics.ts';
import { SWEEP_RECORDS } from './records/tables.ts';
import { type Review, sweepJobs } from './sweeper.ts';

export interface SweepFeature extends Running {
  readonly views: ClusterViews;
}

export function startSweep(
  services: Services,
  { nodes, leakProfiles, history }: NodesFeature,
  review: Review,
): SweepFeature {
  const { config, clusters, catalogue, store, audit, jobs, metrics, clock, log } = services;
  const tables = openTables(store, SWEEP_RECORDS, log);
  const sweeping = {
    config,
    clusterCount: clusters.length,
    catalogue,
    tables,
    nodes,
    leakProfiles,
    review,
    clock,
    log,
  };
  const probeStore = (): Promise<void> => probeWrites(store, clock);
  const views = new ClusterViews({
    config,
    catalogue,
    tables,
    nodes,
    jobs,
    probeStore,
    audit,
    clock,
  });
  const diagnoses = { clusters, nodes, tables, history };
  registerFleetGauges(metrics.registry, {
    clusters,
    tables,
    probeStore,
    sweepIntervalMs: config.SWEEP_INTERVAL,
    clock,
  });
  return {
    views,
    jobs: clusters.flatMap((cluster) => sweepJobs(sweeping, cluster)),
    routes:
      config.API_TOKEN === null
        ? {}
        : { '/api/v1/diagnoses': guarded(diagnosesRoute(config.API_TOKEN, diagnoses), log) },
  };
}

// What other features may use.
export { ClusterViews } from './cluster-views.ts';
export { SWEEP_RECORDS } from './records/tables.ts';
export type { ClusterView, PastRestart } from './rules/cluster-view.ts';
export { type FixCounts, versionsIn, type VersionUse } from './rules/versions.ts';
export type { Review } from './sweeper.ts';
export { proofText, versionTitle } from './views/version-words.ts';
export { DEFAULT_PROFILES, scanCluster } from './scan.ts';
