import type { Observation } from '../model/reading.ts';
import { DAY_MS, HOUR_MS } from '../model/units.ts';
import type { Signal } from './components/spec.ts';
import { type LineFit, type LoadedPoint, fitLine, floorsOf } from './line-fit.ts';
import { seasonalFTest } from './seasonal-f-test.ts';
import { READ, ceilingOf, loadOf } from './signals.ts';
import type { Subject } from './subject.ts';
import { TREND } from './thresholds.ts';

/** Steady growth of one signal that pods do not explain. */
export interface Trend {
  readonly signal: Signal;
  readonly fromMs: number;
  readonly toMs: number;
  readonly fit: LineFit;
  /** The unexplained rise as a multiple of the signal's bar: at least `TREND.suspectStrength`. */
  readonly strength: number;
}

/** A leak can begin late in a process's life, so its recent past is judged apart, too. */
const WINDOWS_MS = [
  ...[0.75, 1.5, 3, 6, 10, 18, 27, 36, 42].map((hours) => hours * HOUR_MS),
  ...[2, 3, 4, 7, 14].map((days) => days * DAY_MS),
  Infinity,
];

/** The strongest trend of one process's readings, if any. */
export function findTrend(subject: Subject, signal: Signal): Trend | null {
  const { points, hasLoad } = seriesOf(subject, signal);
  const last = points.at(-1);
  if (!last) return null;
  let strongest: Trend | null = null;
  let [window, lowest] = [0, last.value];
  for (let start = points.length - 1; start >= 0; start--) {
    const { atMs, value } = points[start] ?? last;
    const spanMs = last.atMs - atMs;
    lowest = Math.min(lowest, value);
    if (start > 0 && spanMs < (WINDOWS_MS[window] ?? Infinity)) continue;
    window = WINDOWS_MS.findIndex((windowMs) => windowMs > spanMs);
    const leastBar = barOf(signal, spanMs, Math.min(lowest, signal.base));
    if (last.value - lowest < (TREND.suspectStrength * leastBar) / 2) continue;
    const trend = judgeWindow(points.slice(start), signal, hasLoad);
    if (trend && trend.strength >= (strongest?.strength ?? 0)) strongest = trend;
  }
  return strongest;
}

function judgeWindow(
  points: readonly LoadedPoint[],
  signal: Signal,
  hasLoad: boolean,
): Trend | null {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last || !canShowTrend(points)) return null;
  const spanMs = last.atMs - first.atMs;
  // What a process has leaked already must not raise the bar for it.
  const ceiling = ceilingOf(signal, hasLoad ? first.load : null);

  const quarters = floorsOf(points, 4);
  const level = Math.min(quarters[0]?.value ?? 0, ceiling);
  const bar = barOf(signal, spanMs, level);
  if (!mayBeRising(quarters, signal, TREND.suspectStrength * bar)) return null;
  const fit = fitLine(points, signal.perPod);
  if (!fit?.steady || !fit.ongoing) return null;

  const multiple = beyondPods(fit, signal, bar, hasLoad ? first.load : null);
  if (multiple < TREND.suspectStrength) return null;
  const strength = spanMs < TREND.longSpanMs ? multiple : discountSeasons(multiple, points);
  return strength < TREND.suspectStrength
    ? null
    : { signal, fromMs: first.atMs, toMs: last.atMs, fit, strength };
}

/** The rise that new pods do not explain, in multiples of the bar. */
function beyondPods(
  fit: LineFit,
  { perPod }: Signal,
  bar: number,
  firstLoad: number | null,
): number {
  const rise = fit.rise + fit.perPod * fit.loadRise;
  const newPods = Math.max(0, fit.loadRise);
  if (rise - perPod * newPods < TREND.suspectStrength * bar) return 0;
  // A node that filled up at an even pace looks just like a leak, so proof takes twice the allowance.
  const allowedPods =
    firstLoad === null ? TREND.unseenPods : newPods * (newPods > firstLoad ? 2 : 1);
  return Math.max(TREND.suspectStrength, (rise - perPod * allowedPods) / bar);
}

function barOf({ shortBar, longBar }: Signal, spanMs: number, level: number): number {
  const { amount, share } = spanMs < TREND.longSpanMs ? shortBar : longBar;
  const caution = spanMs > TREND.shortSpanMs && spanMs < TREND.longSpanMs ? TREND.upswingFactor : 1;
  return caution * Math.max(amount, share * level);
}

/** Most processes are flat, and a sweep judges thousands: this spares them the fit. */
function mayBeRising(quarters: readonly LoadedPoint[], { perPod }: Signal, least: number): boolean {
  let [earlier] = quarters;
  let gain = 0;
  for (const later of quarters) {
    if (!earlier) break;
    const step = later.value - earlier.value;
    if (step + perPod * Math.max(0, earlier.load - later.load) < -least / 2) return false;
    gain += step;
    earlier = later;
  }
  const newPods = (quarters.at(-1)?.load ?? 0) - (quarters[0]?.load ?? 0);
  return gain - perPod * Math.max(0, newPods) >= least / 2;
}

/** Discounts a rise over days by how well a daily cycle and two steps would explain it. */
function discountSeasons(multiple: number, points: readonly LoadedPoint[]): number {
  if (multiple >= TREND.beyondSeasonsStrength) return multiple;
  const evidence = seasonalFTest(points);
  if (evidence === null) return multiple / TREND.upswingFactor;
  if (evidence >= TREND.minFStatistic) return multiple;
  return evidence >= TREND.minFStatistic / 2
    ? TREND.suspectStrength
    : multiple / TREND.beyondSeasonsStrength;
}

export function canShowTrend(points: readonly { readonly atMs: number }[]): boolean {
  return points.length >= TREND.minReadings && spanMsOf(points) >= TREND.minSpanMs;
}

export function spanMsOf(points: readonly { readonly atMs: number }[]): number {
  return (points.at(-1)?.atMs ?? 0) - (points[0]?.atMs ?? 0);
}

export function seriesOf(
  { spec, run }: Subject,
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
