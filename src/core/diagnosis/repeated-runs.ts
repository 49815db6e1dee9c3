import type { Observation } from '../node/reading.ts';
import type { Signal } from './components/spec.ts';
import { currentRun } from './history.ts';
import { type LoadedPoint, floorsOf } from './line-fit.ts';
import { READ } from './signals.ts';
import { median, pairwiseSlopes } from './statistics.ts';
import type { Subject } from './subject.ts';
import { REPEATED_RUNS, TREND } from './thresholds.ts';
import { type Trend, canShowTrend, findTrend, floorRise, seriesOf, spanMsOf } from './trend.ts';
import { judgeWindow } from './window.ts';

/** The fewest readings that show a pace. */
const MIN_POINTS = 3;
const SEGMENTS = 8;

/** The trends of the present process, or where those are too short to prove a leak, of several. */
export function findTrends(subject: Subject, signals: readonly Signal[]): Trend[] {
  const own = signals.map((signal) => findTrend(subject, signal));
  const isProven = own.some((trend) => trend && trend.strength >= TREND.leakStrength);
  const runs = isProven ? [] : recentRuns(subject);
  const repeated = signals.map((signal) => repeatedTrend(subject, runs, signal));
  const isRepeated = repeated.some((trend) => trend && !isHeapWarmingUp(subject, trend));
  return signals.flatMap((_, at) => (isRepeated ? repeated[at] : null) ?? own[at] ?? []);
}

/** RSS follows the heap at twice its size, and the heap shows more clearly whether it levels off. */
function isHeapWarmingUp({ run }: Subject, { signal }: Trend): boolean {
  const heapRise = floorRise(run, READ.heap) ?? 0;
  return signal.name === 'rss' && heapRise > (floorRise(run, READ.rss) ?? 0) / 5;
}

/** The readings of each of the last processes, the present one first. Empty if they are too few. */
function recentRuns({ spec, history, run }: Subject): (readonly Observation[])[] {
  if (!canShowTrend(run) || spanMsOf(run) >= 2 * TREND.longSpanMs) return [];
  const runs = [run];
  while (runs.length < REPEATED_RUNS.most) {
    const [first] = runs.at(-1) ?? [];
    const startMs = first?.processStartMs ?? -Infinity;
    const end = history.findLast(({ atMs }) => atMs < Math.min(startMs, first?.atMs ?? 0));
    const earlier = end ? currentRun(history, end, spec.warmUpMs) : [];
    if (earlier.length < MIN_POINTS) break;
    runs.push(earlier);
  }
  return runs.length < REPEATED_RUNS.least ? [] : runs;
}

/**
 * A restart every night hides a leak from any one process's readings, but each process repeats the
 * evidence. This lays the runs over each other by age, and judges them as one against a lower bar.
 */
function repeatedTrend(
  { spec }: Subject,
  runs: readonly (readonly Observation[])[],
  signal: Signal,
): Trend | null {
  const [present, ...earlier] = runs;
  if (!present) return null;
  const byAge = (run: readonly Observation[]): LoadedPoint[] => {
    const startMs = run.at(-1)?.processStartMs ?? 0;
    const { points } = seriesOf({ spec, run }, signal);
    return points.map(({ atMs, value, load }) => ({ atMs: atMs - startMs, value, load }));
  };
  const own = byAge(present);
  if (gainOf(own) < signal.longBar.amount / 2) return null;
  const all = [own, ...earlier.map(byAge)];
  const paces = all.map((points) => median(pairwiseSlopes(floorsOf(points, SEGMENTS))));
  const pace = median(paces);
  const alike = paces.map((each) => each >= REPEATED_RUNS.shareOfPace * pace);
  const isAlike = alike[0] && alike.filter(Boolean).length >= REPEATED_RUNS.shareAlike * all.length;
  const usualSpanMs = median(earlier.map(spanMsOf));
  if (!isAlike || spanMsOf(own) < REPEATED_RUNS.shareOfRun * usualSpanMs) return null;

  const rise = judgeWindow({
    points: overlaid(all, pace),
    hasLoad: present.every(({ pods }) => pods !== null),
    start: 0,
    signal,
    runs: all.length,
  });
  if (rise?.kind !== 'steady' || rise.strength < TREND.leakStrength) return null;
  const [fromMs, toMs] = [present[0]?.atMs ?? 0, present.at(-1)?.atMs ?? 0];
  return { signal, fromMs, toMs, fit: rise.fit, strength: rise.strength, runs: all.length };
}

function gainOf(points: readonly LoadedPoint[]): number {
  return (points.at(-1)?.value ?? 0) - (points[0]?.value ?? 0);
}

/** Each run is moved up or down to start where the first does. */
function overlaid(runs: readonly (readonly LoadedPoint[])[], pace: number): LoadedPoint[] {
  const starts = runs.map((points) => median(points.map(({ atMs, value }) => value - pace * atMs)));
  return runs
    .flatMap((points, at) => {
      const shift = (starts[0] ?? 0) - (starts[at] ?? 0);
      return points.map(({ atMs, value, load }) => ({ atMs, value: value + shift, load }));
    })
    .sort((a, b) => a.atMs - b.atMs);
}
