import type { Cluster } from '../cluster/cluster.ts';
import type { Log } from '../log.ts';
import { problemOf } from '../problem.ts';
import { withLease } from '../store/lease.ts';
import type { Store } from '../store/store.ts';
import { SECOND_MS } from '../units.ts';
import type { Alerter } from './alerter.ts';
import { type SweepParts, sweep } from './sweep.ts';
import { type Timing, summarise, summariseFailure } from './sweep-summary.ts';
import { type Roster, standingsOf } from './tracked.ts';

const LEASE_MS = 15 * SECOND_MS;

export interface SweeperParts extends SweepParts {
  readonly store: Store;
  readonly alerter: Alerter;
  readonly log: Log;
}

/** Sweeps a cluster, records how that went, and raises the alerts that follow from it. */
export class Sweeper {
  readonly #parts: SweeperParts;

  constructor(parts: SweeperParts) {
    this.#parts = parts;
  }

  /** False if a sweep of the cluster is under way already, on this replica or another. */
  run(cluster: Cluster, signal?: AbortSignal): Promise<boolean> {
    const work = (leaseSignal: AbortSignal): Promise<void> => this.#run(cluster, leaseSignal);
    const options = { ttlMs: LEASE_MS, signal };
    return withLease(this.#parts.store, `fleet/${cluster.name}`, work, options);
  }

  async #run(cluster: Cluster, signal: AbortSignal): Promise<void> {
    const { memory, alerter, clock } = this.#parts;
    const log = this.#parts.log.child({ cluster: cluster.name });
    const startMs = performance.now();
    const timing = (): Timing => ({
      triedAtMs: clock.nowMs(),
      durationMs: Math.round(performance.now() - startMs),
    });
    const before = await memory.lastSweep(cluster.name);
    let roster: Roster;
    try {
      roster = await sweep(this.#parts, cluster, signal);
    } catch (error) {
      if (signal.aborted) return;
      const problem = problemOf(error);
      log.warn(problem, 'A sweep failed');
      return memory.saveSummary(cluster.name, summariseFailure(problem, timing(), before));
    }
    const summary = summarise(standingsOf(roster.values()), timing(), before);
    await memory.saveSummary(cluster.name, summary);
    log.info({ ...summary.counts, durationMs: summary.durationMs }, 'Swept');
    await alerter.review(cluster, [...roster.values()], signal);
  }
}
