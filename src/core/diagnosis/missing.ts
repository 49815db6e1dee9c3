import type { Missing } from '../node/evidence.ts';
import { groupBy } from '../node/group-by.ts';
import type { Gap, Snapshot } from '../node/snapshot.ts';
import type { Subject } from './subject.ts';
import { GROWTH } from './thresholds.ts';
import { canShowTrend } from './trend.ts';

/** One entry for each cause, however many parts it cost. */
export function groupGaps(gaps: readonly Gap[]): Missing[] {
  return [...groupBy(gaps, ({ problem }) => problem.cause).values()].map((same) => ({
    kind: 'gap',
    parts: [...new Set(same.map(({ part }) => part))],
    problem: same[0].problem,
  }));
}

/** What the verdict had to do without: parts that failed, then parts that nobody asked for. */
export function missingOf({ spec, snapshot, heap, goroutine, run, now }: Subject): Missing[] {
  const missing = groupGaps(snapshot.gaps);
  const lacks = (part: Gap['part'], value: unknown): boolean =>
    !value && !snapshot.gaps.some((gap) => gap.part === part);
  if (spec.profiles.heap && lacks('heap', heap)) {
    missing.push({ kind: 'no-profile', basis: snapshot.reading ? 'metrics' : 'goroutines' });
  }
  if (heap && lacks('goroutine', goroutine)) missing.push({ kind: 'no-goroutine-profile' });
  if (lacks('metrics', snapshot.reading)) missing.push({ kind: 'no-metrics' });
  if (!canShowTrend(run)) {
    missing.push({ kind: 'no-history', readings: GROWTH.minReadings, spanMs: GROWTH.minSpanMs });
  }
  if (spec.signals.heap && snapshot.reading && now.liveHeapBytes === null) {
    missing.push({ kind: 'no-go-metrics' });
  }
  if (now.pods === null) missing.push({ kind: 'no-pod-count' });
  if (lacks('summary', snapshot.memory ?? snapshot.host?.availableBytes))
    missing.push({ kind: 'no-node-memory' });
  return [...missing, ...inexactMemory(snapshot)];
}

function inexactMemory({ memory, memoryAgeMs }: Snapshot): Missing[] {
  if (memoryAgeMs) return [{ kind: 'old-node-memory', ageMs: memoryAgeMs }];
  return memory?.isEstimated ? [{ kind: 'estimated-node-memory' }] : [];
}
