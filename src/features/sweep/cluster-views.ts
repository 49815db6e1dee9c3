import pTimeout from 'p-timeout';
import { hasCode, problemOf } from '../../core/node/problem.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import type { Services } from '../../platform/feature.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { briefsOf, type NodeRepository } from '../nodes/index.ts';
import { lastSweep, type SweepSummary, type SweepTables } from './records/tables.ts';
import { asOf, type ClusterView, type PastRestart, remarksOn } from './rules/cluster-view.ts';
import { scanCluster } from './scan.ts';
import { sweepJobName } from './sweeper.ts';

const WAIT_FOR_SWEEP_MS = 2 * MINUTE_MS;
/** However often people ask, their sweeps take at most about a tenth of the time. */
const REST_PER_WORK = 10;

const NOT_SWEPT = {
  code: 'not-swept',
  cause: 'The sweep of the cluster has not ended yet.',
  next: 'Ask again in a minute.',
};

interface ClusterViewParts extends Pick<
  Services,
  'config' | 'catalogue' | 'jobs' | 'audit' | 'clock'
> {
  readonly tables: SweepTables;
  readonly nodes: NodeRepository;
  /** Throws why the store takes no writes. */
  readonly probeStore: () => Promise<void>;
}

/** A cluster as it is, by the last sweep or by a new one. What goes wrong is part of the view. */
export class ClusterViews {
  readonly #parts: ClusterViewParts;

  constructor(parts: ClusterViewParts) {
    this.#parts = parts;
  }

  /** For a digest: the regular sweeps will do, unless they are off or the bot has been down. */
  recent(cluster: Cluster, selector: string | null): Promise<ClusterView> {
    const maxAgeMs = 2 * this.#parts.config.SWEEP_INTERVAL || MINUTE_MS;
    return this.#stored(cluster, selector, () => maxAgeMs).catch((error: unknown) => {
      if (hasCode(error, 'store-unavailable')) throw error;
      return failed(cluster, error);
    });
  }

  /** For a person who asks: swept anew unless that was just done, and scanned if the store is away. */
  current(cluster: Cluster, selector: string | null): Promise<ClusterView> {
    const limitMs = 2 * this.#parts.config.SWEEP_INTERVAL || Infinity;
    const maxAgeMs = ({ durationMs }: SweepSummary): number =>
      Math.min(limitMs, REST_PER_WORK * durationMs);
    return this.#stored(cluster, selector, maxAgeMs)
      .catch((error: unknown) => {
        if (hasCode(error, 'store-unavailable')) return this.#scanned(cluster, selector);
        throw error;
      })
      .catch((error: unknown) => failed(cluster, error));
  }

  /** The restarts that were carried out, well or badly. */
  async restartsSince(cluster: string, sinceMs: number): Promise<PastRestart[]> {
    return (await this.#parts.audit.read({ cluster, sinceMs })).flatMap(({ node, event }) =>
      node && (event === 'restarted' || event === 'failed')
        ? { cluster, node, outcome: event }
        : [],
    );
  }

  async #stored(
    cluster: Cluster,
    selector: string | null,
    maxAgeMs: (summary: SweepSummary) => number,
  ): Promise<ClusterView> {
    const picked = selector === null ? null : await cluster.nodes.list({ selector });
    const names = picked && new Set(picked.map(({ name }) => name));
    const last = await lastSweep(this.#parts.tables, cluster.name, this.#parts.clock);
    const isFresh = last !== null && (await this.#willDo(cluster, last, maxAgeMs(last)));
    const fresh = isFresh ? last : await this.#sweptAfter(cluster, last);
    const summary = fresh ?? last;
    const roster = asOf(summary, await this.#parts.nodes.roster(cluster.name));
    return {
      cluster: cluster.name,
      measuredAtMs: summary?.measuredAtMs ?? null,
      problem: fresh ? fresh.problem : NOT_SWEPT,
      briefs: briefsOf(roster.values()).filter(({ node }) => names?.has(node) ?? true),
      recentLeaks: summary?.recentLeaks ?? [],
      ...remarksOn(roster),
    };
  }

  async #willDo(cluster: Cluster, summary: SweepSummary, maxAgeMs: number): Promise<boolean> {
    const { triedAtMs, durationMs } = summary;
    if (this.#parts.clock.nowMs() - triedAtMs > maxAgeMs) return false;
    // Whoever has just restarted a kubelet must not be told that it still leaks.
    return (await this.restartsSince(cluster.name, triedAtMs - durationMs)).length === 0;
  }

  /** Has the cluster swept, by any replica. Null if no new summary comes of it in time. */
  async #sweptAfter(cluster: Cluster, last: SweepSummary | null): Promise<SweepSummary | null> {
    const { jobs, tables, probeStore, clock } = this.#parts;
    const limit = { milliseconds: WAIT_FOR_SWEEP_MS, fallback: () => false };
    // The first run may be the very one that saved `last`, and is still posting its alerts.
    for (let runs = 0; runs < 2; runs++) {
      const hasEnded = await pTimeout(
        jobs.runNow(sweepJobName(cluster)).then(() => true),
        limit,
      );
      const summary = await lastSweep(tables, cluster.name, clock);
      if (summary?.triedAtMs !== last?.triedAtMs || summary?.durationMs !== last?.durationMs)
        return summary;
      if (!hasEnded) break;
    }
    await probeStore();
    return null;
  }

  async #scanned(cluster: Cluster, selector: string | null): Promise<ClusterView> {
    const { config, catalogue, clock } = this.#parts;
    const maxChecks = config.SWEEP_MAX_PROFILES;
    const { reports } = await scanCluster(cluster, { catalogue, clock, selector, maxChecks });
    const measuredAtMs = clock.nowMs();
    const view = { cluster: cluster.name, measuredAtMs, briefs: reports, recentLeaks: [] };
    return { ...view, problem: null, withoutHistory: true };
  }
}

function failed({ name }: Cluster, error: unknown): ClusterView {
  const problem = problemOf(error);
  return { cluster: name, measuredAtMs: null, problem, briefs: [], recentLeaks: [] };
}
