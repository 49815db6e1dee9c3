import type { Observation } from '../node/reading.ts';
import { DAY_MS, HOUR_MS } from '../node/units.ts';
import type { Signal } from './components/spec.ts';
import type { Explanations } from './explanations.ts';
import type { LineFit, LoadedPoint } from './line-fit.ts';
import { READ, loadOf } from './signals.ts';
import type { Subject } from './subject.ts';
import { TREND } from './thresholds.ts';
import { type Series, barOf, judgeWindow } from './window.ts';

/** Steady growth of one signal that pods do not explain. */
export interface Trend {
  readonly signal: Signal;
  readonly fromMs: number;
  readonly toMs: number;
  readonly fit: LineFit;
  /** The unexplained rise as a multiple of the signal's bar: at least `TREND.suspectStrength`. */
  readonly strength: number;
  /** Set where it takes this many processes in a row to show it. The times are the present one's. */
  readonly runs?: number;
}

/**
 * A leak can begin late in a process's life, so its recent past is judged apart, too. A shorter
 * stretch of a thinned history has so few readings that one step and some noise can make a line.
 */
const WINDOWS_MS = [
  ...[1.5, 3, 6, 10, 18, 27, 36, 42].map((hours) => hours * HOUR_MS),
  ...[2, 3, 4, 7, 14].map((days) => days * DAY_MS),
  Infinity,
];

/** The strongest trend of one process's readings, if any. */
export function findTrend(subject: Subject, signal: Signal): Trend | null {
  return trendIn(seriesOf(subject, signal), signal);
}

export function trendIn({ points, hasLoad }: Series, signal: Signal): Trend | null {
  let strongest: Trend | null = null;
  let cache: Explanations | undefined;
  for (const start of risingWindows(points, signal)) {
    const rise = judgeWindow({ points, hasLoad, start, signal, cache });
    if (rise?.kind === 'levelling-off') cache = rise.cache;
    if (rise?.kind !== 'steady' || rise.strength <= (strongest?.strength ?? 0)) continue;
    const [fromMs, toMs] = [points[start]?.atMs ?? 0, points.at(-1)?.atMs ?? 0];
    strongest = { signal, fromMs, toMs, fit: rise.fit, strength: rise.strength };
  }
  return strongest;
}

/** Where the windows that end well above their lowest point start. The longest comes first. */
function risingWindows(points: readonly LoadedPoint[], signal: Signal): number[] {
  const last = points.at(-1);
  if (!last) return [];
  const starts: number[] = [];
  let [window, lowest] = [0, last.value];
  for (let start = points.length - 1; start >= 0; start--) {
    const { atMs, value } = points[start] ?? last;
    const spanMs = last.atMs - atMs;
    lowest = Math.min(lowest, value);
    if (start > 0 && spanMs < (WINDOWS_MS[window] ?? Infinity)) continue;
    while ((WINDOWS_MS[window] ?? Infinity) <= spanMs) window++;
    const leastBar = barOf(signal, spanMs, Math.min(lowest, signal.base));
    const isRising = last.value - lowest >= (TREND.suspectStrength * leastBar) / 2;
    if (isRising && spanMs >= TREND.minSpanMs) starts.push(start);
  }
  return starts.reverse();
}

export function canShowTrend(points: readonly { readonly atMs: number }[]): boolean {
  return points.length >= TREND.minReadings && spanMsOf(points) >= TREND.minSpanMs;
}

export function spanMsOf(points: readonly { readonly atMs: number }[]): number {
  return (points.at(-1)?.atMs ?? 0) - (points[0]?.atMs ?? 0);
}

export function seriesOf(
  { spec, run }: Pick<Subject, 'spec' | 'run'>,
  signal: Signal,
): { points: LoadedPoint[]; hasLoad: boolean } {
  // Containers count only if every reading has them: a gap in that metric would look like less load.
  const hasContainers = run.every(({ containers }) => containers !== null);
  const loaded: LoadedPoint[] = [];
  const bare: LoadedPoint[] = [];
  for (const observation of run) {
    const value = READ[signal.name](observation);
    if (value === null) continue;
    const load = hasContainers ? loadOf(spec, observation) : observation.pods;
    (load === null ? bare : loaded).push({ atMs: observation.atMs, value, load: load ?? 0 });
  }
  const hasLoad = loaded.length > bare.length;
  return { points: hasLoad ? loaded : bare, hasLoad };
}

/** How much a measure's floor rose from the first to the last third of some readings. */
export function floorRise(
  run: readonly Observation[],
  read: (observation: Observation) => number | null,
): number | null {
  const values = run.map(read).filter((value) => value !== null);
  const third = Math.ceil(values.length / 3);
  if (values.length < 2) return null;
  return Math.min(...values.slice(-third)) - Math.min(...values.slice(0, third));
}
