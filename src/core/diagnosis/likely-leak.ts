import { type Catalogue, affectedRange, bugOf } from './catalogue.ts';
import type { Finding } from './finding.ts';
import { ceilingOf } from './signals.ts';
import type { Subject } from './subject.ts';
import { SYNC_COST_MULTIPLES } from './thresholds.ts';
import type { Trend } from './trend.ts';

interface SyncCost {
  readonly signal: 'heap' | 'rss';
  readonly bytesPerSync: number;
  readonly syncs: number;
}

/**
 * Without a heap profile, names the known leak that the version has and the pace fits. The verdict
 * stays what the metrics made it.
 */
export function withLikelyCause(
  finding: Finding,
  subject: Subject,
  trends: readonly Trend[],
  catalogue: Catalogue,
): Finding {
  const pace = !subject.heap && finding.mayBeHeap ? syncCostOf(subject, trends) : null;
  if (!pace) return finding;
  const { least, [pace.signal]: most } = SYNC_COST_MULTIPLES;
  const known = catalogue.find((leak) => {
    const multiple = pace.bytesPerSync / (leak.signature?.bytesPerSync ?? Number.NaN);
    return multiple >= least && multiple <= most && affectedRange(leak, subject.snapshot.version);
  });
  if (!known) return finding;
  return {
    ...finding,
    symptom: { kind: 'known-bug', bug: bugOf(known), isLikely: true },
    evidence: [{ kind: 'in-step-with-syncs', ...pace }, ...finding.evidence],
  };
}

function syncCostOf({ spec, run, now, load }: Subject, trends: readonly Trend[]): SyncCost | null {
  if (now.podSyncs === null) return null;
  const signal = now.liveHeapBytes === null ? 'rss' : 'heap';
  const trend = trends.find((candidate) => candidate.signal.name === signal);
  const start =
    trend && run.find(({ atMs, podSyncs }) => atMs >= trend.sinceMs && podSyncs !== null);
  if (trend && start) {
    const syncs = now.podSyncs - (start.podSyncs ?? 0);
    const bytesPerSync = (trend.slope * (now.atMs - start.atMs)) / syncs;
    return { signal, bytesPerSync, syncs };
  }
  if (now.liveHeapBytes === null) return null;
  // With no trend, take the growth since the start, from the heap of a lean process.
  const leanBytes = ceilingOf(spec.leanHeap, load);
  return {
    signal,
    bytesPerSync: (now.liveHeapBytes - leanBytes) / now.podSyncs,
    syncs: now.podSyncs,
  };
}
