import type { Clock } from '../clock.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Config } from '../config.ts';
import type { Catalogue } from '../diagnosis/catalogue.ts';
import { hasCode, problemOf } from '../problem.ts';
import type { Audit } from '../restart/audit.ts';
import { MINUTE_MS } from '../units.ts';
import type { ClusterView } from './digest.ts';
import type { FleetMemory } from './fleet-memory.ts';
import { toStanding } from './standing.ts';
import { survey } from './survey.ts';
import type { SweepSummary } from './sweep-summary.ts';
import type { Sweeper } from './sweeper.ts';
import { standingsOf } from './tracked.ts';

const POLL_MS = 250;
const MAX_POLLS = 120;
/** However often people ask, their sweeps take at most about a tenth of the time. */
const REST_PER_WORK = 10;

export interface ViewerParts {
  readonly config: Pick<Config, 'SWEEP_INTERVAL' | 'SWEEP_MAX_PROFILES'>;
  readonly memory: FleetMemory;
  readonly sweeper: Sweeper;
  readonly audit: Pick<Audit, 'restartsSince'>;
  readonly catalogue: Catalogue;
  readonly clock: Clock;
}

/** A cluster as it is, by the last sweep or by a new one. What goes wrong is part of the view. */
export class Viewer {
  readonly #parts: ViewerParts;

  constructor(parts: ViewerParts) {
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

  /** For a person who asks: as fresh as is polite, and with no history if the store is away. */
  current(cluster: Cluster, selector: string | null): Promise<ClusterView> {
    const limitMs = 2 * this.#parts.config.SWEEP_INTERVAL || Infinity;
    const maxAgeMs = ({ durationMs }: SweepSummary): number =>
      Math.min(limitMs, REST_PER_WORK * durationMs);
    return this.#stored(cluster, selector, maxAgeMs)
      .catch((error: unknown) => {
        if (hasCode(error, 'store-unavailable')) return this.#surveyed(cluster, selector);
        throw error;
      })
      .catch((error: unknown) => failed(cluster, error));
  }

  async #stored(
    cluster: Cluster,
    selector: string | null,
    maxAgeMs: (summary: SweepSummary) => number,
  ): Promise<ClusterView> {
    const picked = selector === null ? null : await cluster.nodes.list({ selector });
    const names = picked && new Set(picked.map(({ name }) => name));
    const summary = await this.#freshSummary(cluster, maxAgeMs);
    const roster = await this.#parts.memory.roster(cluster.name);
    return {
      cluster: cluster.name,
      measuredAtMs: summary?.measuredAtMs ?? null,
      problem: summary ? summary.problem : FIRST_SWEEP,
      standings: standingsOf(roster.values()).filter(({ node }) => names?.has(node) ?? true),
      recentLeaks: summary?.recentLeaks ?? [],
    };
  }

  /** Sweeps, or waits a while for the sweep that is under way. */
  async #freshSummary(
    cluster: Cluster,
    maxAgeMs: (summary: SweepSummary) => number,
  ): Promise<SweepSummary | null> {
    const { memory, sweeper, audit, clock } = this.#parts;
    const askedAtMs = clock.nowMs();
    const willDo = async (summary: SweepSummary): Promise<boolean> => {
      const ageMs = askedAtMs - summary.triedAtMs;
      if (ageMs > maxAgeMs(summary)) return false;
      // Whoever has just restarted a kubelet must not be told that it still leaks.
      const startMs = summary.triedAtMs - summary.durationMs;
      return ageMs < 0 || (await audit.restartsSince(cluster.name, startMs)).length === 0;
    };
    for (let polls = 0; polls < MAX_POLLS; polls++) {
      const summary = await memory.lastSweep(cluster.name);
      if (summary && (await willDo(summary))) return summary;
      if (await sweeper.run(cluster)) break;
      await clock.sleep(POLL_MS);
    }
    return memory.lastSweep(cluster.name);
  }

  async #surveyed(cluster: Cluster, selector: string | null): Promise<ClusterView> {
    const { config, catalogue, clock } = this.#parts;
    const maxChecks = config.SWEEP_MAX_PROFILES;
    const { diagnoses } = await survey(cluster, { catalogue, clock, selector, maxChecks });
    const measuredAtMs = clock.nowMs();
    const standings = diagnoses.map((diagnosis) => toStanding(diagnosis, measuredAtMs));
    const view = { cluster: cluster.name, measuredAtMs, standings, recentLeaks: [] };
    return { ...view, problem: null, withoutHistory: true };
  }
}

const FIRST_SWEEP = {
  code: 'first-sweep',
  cause: 'The first sweep of the cluster is still under way.',
  next: 'Ask again in a minute.',
};

function failed({ name }: Cluster, error: unknown): ClusterView {
  const problem = problemOf(error);
  return { cluster: name, measuredAtMs: null, problem, standings: [], recentLeaks: [] };
}
