import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import { hasCode, problemOf } from '../../core/node/problem.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import { isFromTheFuture } from '../../core/time/clock-jump.ts';
import type { Config } from '../../platform/config/types.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { AuditLog } from '../../platform/store/audit-entry.ts';
import type { Clock } from '../../platform/system/clock-port.ts';
import { briefsOf, type NodeRepository } from '../nodes/index.ts';
import { lastMeasuredAtMs } from './last-measured.ts';
import type { SweepTables } from './records/tables.ts';
import type { ClusterView, Restart } from './rules/cluster-view.ts';
import { remarksOn } from './rules/node-remarks.ts';
import type { SweepSummary } from './rules/sweep-summary.ts';
import { scanCluster } from './scan.ts';
import type { Sweeper } from './sweeper.ts';

const POLL_MS = 250;
const MAX_POLLS = 120;
/** However often people ask, their sweeps take at most about a tenth of the time. */
const REST_PER_WORK = 10;

const FIRST_SWEEP = {
  code: 'first-sweep',
  cause: 'The first sweep of the cluster is still under way.',
  next: 'Ask again in a minute.',
};

export interface ClusterViewParts {
  readonly config: Pick<Config, 'SWEEP_INTERVAL' | 'SWEEP_MAX_PROFILES'>;
  readonly tables: Pick<SweepTables, 'sweeps'>;
  readonly nodes: NodeRepository;
  readonly sweeper: Sweeper;
  readonly audit: AuditLog;
  readonly catalogue: Catalogue;
  readonly clock: Clock;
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
  async restartsSince(cluster: string, sinceMs: number): Promise<Restart[]> {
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
    const summary = await this.#freshSummary(cluster, maxAgeMs);
    const roster = await this.#parts.nodes.roster(cluster.name);
    return {
      cluster: cluster.name,
      measuredAtMs: lastMeasuredAtMs(summary, this.#parts.clock.nowMs()),
      problem: summary ? summary.problem : FIRST_SWEEP,
      statuses: briefsOf(roster.values()).filter(({ node }) => names?.has(node) ?? true),
      recentLeaks: summary?.recentLeaks ?? [],
      ...remarksOn(roster),
    };
  }

  /** Sweeps, or waits a while for the sweep that is under way. */
  async #freshSummary(
    cluster: Cluster,
    maxAgeMs: (summary: SweepSummary) => number,
  ): Promise<SweepSummary | null> {
    const { tables, sweeper, clock } = this.#parts;
    const askedAtMs = clock.nowMs();
    const willDo = async (summary: SweepSummary): Promise<boolean> => {
      const ageMs = askedAtMs - summary.triedAtMs;
      if (ageMs > maxAgeMs(summary) || isFromTheFuture(summary.triedAtMs, clock.nowMs()))
        return false;
      // Whoever has just restarted a kubelet must not be told that it still leaks.
      const startMs = summary.triedAtMs - summary.durationMs;
      return ageMs < 0 || (await this.restartsSince(cluster.name, startMs)).length === 0;
    };
    for (let polls = 0; polls < MAX_POLLS; polls++) {
      const summary = await tables.sweeps.get(cluster.name);
      if (summary && (await willDo(summary))) return summary;
      if (await sweeper.run(cluster)) break;
      await clock.sleep(POLL_MS);
    }
    return tables.sweeps.get(cluster.name);
  }

  async #scanned(cluster: Cluster, selector: string | null): Promise<ClusterView> {
    const { config, catalogue, clock } = this.#parts;
    const maxChecks = config.SWEEP_MAX_PROFILES;
    const { reports } = await scanCluster(cluster, { catalogue, clock, selector, maxChecks });
    const measuredAtMs = clock.nowMs();
    const view = { cluster: cluster.name, measuredAtMs, statuses: reports, recentLeaks: [] };
    return { ...view, problem: null, withoutHistory: true };
  }
}

function failed({ name }: Cluster, error: unknown): ClusterView {
  const problem = problemOf(error);
  return { cluster: name, measuredAtMs: null, problem, statuses: [], recentLeaks: [] };
}
