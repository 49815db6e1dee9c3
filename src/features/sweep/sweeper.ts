import { problemOf } from '../../core/node/problem.ts';
import { DAY_MS } from '../../core/node/units.ts';
import { type HandBack, type Job, newsJobName } from '../../platform/jobs/jobs.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Log } from '../../platform/system/log-port.ts';
import { briefsOf, type Roster } from '../nodes/index.ts';
import { lastSweep, type SweepTables } from './records/tables.ts';
import { findingsOf, summarise, summariseFailure, type Timing } from './rules/sweep-summary.ts';
import type { SweepParts } from './sweep-run.ts';
import { sweep } from './sweep.ts';

export function sweepJobName(cluster: Pick<Cluster, 'name'>): string {
  return `sweep/${cluster.name}`;
}

export type Review = (
  cluster: Cluster,
  roster: Roster,
  after: 'sweep' | 'check',
  signal: AbortSignal,
) => Promise<void>;

export interface SweeperParts extends SweepParts {
  readonly tables: SweepTables;
  /** Hears of a cluster's verdicts after each sweep, and after a check that changed one. */
  readonly review: Review;
  readonly log: Log;
}

/** Keeps a cluster's summary and alerts in step with its verdicts. */
export class Sweeper {
  readonly #parts: SweeperParts;

  constructor(parts: SweeperParts) {
    this.#parts = parts;
  }

  /** Each cluster has its own, so that replicas share them and one out of reach delays no other. */
  jobsOf(cluster: Cluster): Job[] {
    const sweeps: Job = {
      name: sweepJobName(cluster),
      everyMs: this.#parts.config.SWEEP_INTERVAL || null,
      isHeavy: true,
      run: (signal, handBack) => this.#run(cluster, signal, handBack),
    };
    // Checks nudge it. Its own timer hardly matters, since every sweep does the same work.
    const news: Job = {
      name: newsJobName(cluster),
      everyMs: DAY_MS,
      run: (signal) => this.#spreadNews(cluster, signal),
    };
    return [sweeps, news];
  }

  /** Passes on a verdict that changed between two sweeps: to the metrics, and as an alert. */
  async #spreadNews(cluster: Cluster, signal: AbortSignal): Promise<void> {
    const { nodes, tables, review, clock } = this.#parts;
    const roster = await nodes.roster(cluster.name);
    const statuses = briefsOf(roster.values());
    await tables.sweeps.update(cluster.name, (last) => ({
      value: last && { ...last, ...findingsOf(statuses, last, clock.nowMs()) },
      result: undefined,
    }));
    await review(cluster, roster, 'check', signal);
  }

  async #run(cluster: Cluster, signal: AbortSignal, handBack: HandBack): Promise<void> {
    const { tables, review, clock } = this.#parts;
    const log = this.#parts.log.child({ cluster: cluster.name });
    const startMs = performance.now();
    const timing = (): Timing => ({
      triedAtMs: clock.nowMs(),
      durationMs: Math.round(performance.now() - startMs),
    });
    const before = await lastSweep(tables, cluster.name, clock);
    let roster: Roster;
    try {
      roster = await sweep(this.#parts, cluster, { signal, handBack });
    } catch (error) {
      if (signal.aborted) return;
      const problem = problemOf(error);
      if (await handBack()) return log.warn(problem, 'A sweep was handed back');
      log.warn(problem, 'A sweep failed');
      return tables.sweeps.set(cluster.name, summariseFailure(problem, timing(), before));
    }
    const summary = summarise(briefsOf(roster.values()), timing(), before);
    await tables.sweeps.set(cluster.name, summary);
    log.info({ ...summary.counts, durationMs: summary.durationMs }, 'Swept');
    await review(cluster, roster, 'sweep', signal);
  }
}
