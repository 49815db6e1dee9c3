import { attempt } from '../../core/node/problem.ts';
import { DAY_MS } from '../../core/node/units.ts';
import { type HandBack, type Job, newsJobName } from '../../platform/jobs/jobs.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Log } from '../../platform/system/log.ts';
import { briefsOf, type Roster } from '../nodes/index.ts';
import { lastSweep, type SweepTables } from './records/tables.ts';
import { findingsOf, summarise, summariseFailure } from './rules/sweep-summary.ts';
import type { SweepParts } from './sweep-run.ts';
import { sweep } from './sweep.ts';

export function sweepJobName(cluster: Pick<Cluster, 'name'>): string {
  return `sweep/${cluster.name}`;
}

export type Review = (cluster: Cluster, roster: Roster, after: 'sweep' | 'check') => Promise<void>;

export interface SweeperParts extends SweepParts {
  readonly tables: SweepTables;
  /** Hears of a cluster's verdicts after each sweep, and after a check that changed one. */
  readonly review: Review;
  readonly log: Log;
}

/** Each cluster has its own jobs, so that replicas share them and one out of reach delays no other. */
export function sweepJobs(parts: SweeperParts, cluster: Cluster): Job[] {
  return [
    {
      name: sweepJobName(cluster),
      everyMs: parts.config.SWEEP_INTERVAL || null,
      isHeavy: true,
      run: (signal, handBack) => sweepAndReview(parts, cluster, signal, handBack),
    },
    // Checks nudge it. Every sweep does the same work, so it needs a timer only where sweeps are off.
    {
      name: newsJobName(cluster),
      everyMs: parts.config.SWEEP_INTERVAL ? null : DAY_MS,
      run: () => spreadNews(parts, cluster),
    },
  ];
}

async function sweepAndReview(
  parts: SweeperParts,
  cluster: Cluster,
  signal: AbortSignal,
  handBack: HandBack,
): Promise<void> {
  const { tables, review, clock } = parts;
  const log = parts.log.child({ cluster: cluster.name });
  const startMs = performance.now();
  const before = await lastSweep(tables, cluster.name, clock);
  const swept = await attempt(sweep(parts, cluster, { signal, handBack }));
  const timing = { triedAtMs: clock.nowMs(), durationMs: Math.round(performance.now() - startMs) };
  if (!swept.ok) {
    if (signal.aborted) return;
    if (await handBack()) return log.warn(swept.problem, 'A sweep was handed back');
    log.warn(swept.problem, 'A sweep failed');
    return tables.sweeps.set(cluster.name, summariseFailure(swept.problem, timing, before));
  }
  const summary = summarise(briefsOf(swept.value.values()), timing, before);
  await tables.sweeps.set(cluster.name, summary);
  log.info({ ...summary.counts, durationMs: summary.durationMs }, 'Swept');
  await review(cluster, swept.value, 'sweep');
}

/** Passes on a verdict that changed between two sweeps: to the metrics, and as an alert. */
async function spreadNews(
  { nodes, tables, review, clock }: SweeperParts,
  cluster: Cluster,
): Promise<void> {
  const roster = await nodes.roster(cluster.name);
  const briefs = briefsOf(roster.values());
  await tables.sweeps.update(cluster.name, (last) => ({
    value: last && { ...last, ...findingsOf(briefs, last, clock.nowMs()) },
    result: undefined,
  }));
  await review(cluster, roster, 'check');
}
