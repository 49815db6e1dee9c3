import type { Finding } from './finding.ts';
import { currentRun } from './history.ts';
import type { Subject } from './subject.ts';
import { SIZE, TREND } from './thresholds.ts';
import { seriesOf } from './trend.ts';

/** Noise hides the very end of a rise. */
const NEARLY = 0.9;

/**
 * Memory that the process was seen to gain and has kept, though it grows no more. Whether a leak
 * stopped or a cache filled cannot be told, and a restart frees either.
 */
export function retainedFinding(subject: Subject): Finding | null {
  const { spec, now } = subject;
  const { rss } = spec.signals;
  const least = SIZE.retainedFactor * rss.base;
  if ((now.rssBytes ?? 0) < least) return null;
  // Thinning keeps a process's first reading for longest, and that may be from its warm-up.
  const run = currentRun(subject.history, now, 0);
  const { points } = seriesOf({ ...subject, run }, rss);
  const lowest = points.reduce((low, point) => (point.value <= low.value ? point : low));
  const recent = points.slice(-TREND.minReadings).map(({ value }) => value);
  const level = Math.min(...recent);
  const newPods = Math.max(0, (points.at(-1)?.load ?? 0) - lowest.load);
  const bytes = Math.round(level - lowest.value - rss.perPod * newPods);
  // In a sparse series, the last few readings can span much of a rise that goes on.
  const isRising = recent.slice(1).every((value, at) => value > (recent[at] ?? 0));
  if (
    bytes < least ||
    (isRising && NEARLY * (Math.max(...recent) - lowest.value) > level - lowest.value)
  )
    return null;

  const reached = lowest.value + NEARLY * (level - lowest.value);
  const endMs = points.find(({ atMs, value }) => atMs > lowest.atMs && value >= reached)?.atMs ?? 0;
  const levelForMs = now.atMs - endMs;
  // Steady growth spends a ninth as long on its last tenth as on the rest.
  if (levelForMs < Math.max(TREND.minSpanMs, (endMs - lowest.atMs) / 3)) return null;
  return {
    verdict: 'suspect',
    symptom: { kind: 'retained', bytes },
    evidence: [{ kind: 'retained', from: lowest.value, to: now.rssBytes ?? level, levelForMs }],
    sinceMs: now.atMs,
  };
}
