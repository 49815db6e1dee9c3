import { DAY_MS, HOUR_MS, MINUTE_MS } from '../units.ts';
import type { Observation } from './history.ts';
import { fitLine, floorsOf, type LineFit, type LoadedPoint, MIN_FLOORS } from './line-fit.ts';
import { evidenceForSlope } from './rival.ts';
import { ceilingOf, loadOf, type Signal } from './signals.ts';

/** Steady growth of one signal that pods do not explain. */
export interface Trend {
  readonly signal: Signal;
  readonly fromMs: number;
  readonly toMs: number;
  readonly fit: LineFit;
  /** The unexplained rise as a multiple of the signal's bar: from `EMERGING` up. */
  readonly strength: number;
}

const EMERGING = 0.5;
export const SUSTAINED = 1;

const MIN_SPAN_MS = 15 * MINUTE_MS;
/** Long enough for a daily cycle to have come back down. */
export const LONG_SPAN_MS = 36 * HOUR_MS;
/** Between the two, the upswing of a cycle looks just like a leak, and the bar is higher. */
const SHORT_SPAN_MS = 4 * HOUR_MS;
const UPSWING_CAUTION = 2.5;

/** A multiple of the long bar that no cycle and two steps of 30% add up to. */
const BEYOND_TWO_STEPS = 6;
/** An F statistic, set far above the textbook's because readings are correlated. */
const DECISIVE_EVIDENCE = 32;

/** A leak can begin late in a process's life, so its recent past is judged apart, too. */
const WINDOWS_MS = [
  ...[0.75, 1.5, 3, 6, 10, 18, 27, 36, 42].map((hours) => hours * HOUR_MS),
  ...[2, 3, 4, 7, 14].map((days) => days * DAY_MS),
  Infinity,
];

/** Without pod counts, growth proves a leak only beyond what this many new pods could cost. */
const UNSEEN_PODS = 60;

/** The strongest trend of one process's readings, if any. */
export function findTrend(run: readonly Observation[], signal: Signal): Trend | null {
  const { points, hasLoad } = seriesOf(run, signal);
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
    if (last.value - lowest < (EMERGING * leastBar) / 2) continue;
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
  // What a kubelet has leaked already must not raise the bar for it.
  const ceiling = ceilingOf(signal, hasLoad ? first.load : null);

  const quarters = floorsOf(points, 4);
  const level = Math.min(quarters[0]?.value ?? 0, ceiling);
  const bar = barOf(signal, spanMs, level);
  if (!mayBeRising(quarters, signal, EMERGING * bar)) return null;
  const fit = fitLine(points, signal.perPod);
  if (!fit?.steady || !fit.ongoing) return null;

  const multiple = beyondPods(fit, signal, bar, hasLoad ? first.load : null);
  if (multiple < EMERGING) return null;
  const strength = spanMs < LONG_SPAN_MS ? multiple : againstRival(multiple, points);
  return strength < EMERGING
    ? null
    : { signal, fromMs: first.atMs, toMs: last.atMs, fit, strength };
}

/** The rise that new pods do not explain, in bars. */
function beyondPods(
  fit: LineFit,
  { perPod }: Signal,
  bar: number,
  firstLoad: number | null,
): number {
  const rise = fit.rise + fit.perPod * fit.loadRise;
  const newPods = Math.max(0, fit.loadRise);
  if (rise - perPod * newPods < EMERGING * bar) return 0;
  // A node that filled up at an even pace looks just like a leak, so proof takes twice the allowance.
  const allowedPods = firstLoad === null ? UNSEEN_PODS : newPods * (newPods > firstLoad ? 2 : 1);
  return Math.max(EMERGING, (rise - perPod * allowedPods) / bar);
}

function barOf({ shortBar, longBar }: Signal, spanMs: number, level: number): number {
  const { amount, share } = spanMs < LONG_SPAN_MS ? shortBar : longBar;
  const caution = spanMs > SHORT_SPAN_MS && spanMs < LONG_SPAN_MS ? UPSWING_CAUTION : 1;
  return caution * Math.max(amount, share * level);
}

/** Most kubelets are flat, and a sweep judges thousands: this spares them the fit. */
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
function againstRival(multiple: number, points: readonly LoadedPoint[]): number {
  if (multiple >= BEYOND_TWO_STEPS) return multiple;
  const evidence = evidenceForSlope(points);
  if (evidence === null) return multiple / UPSWING_CAUTION;
  if (evidence >= DECISIVE_EVIDENCE) return multiple;
  return evidence >= DECISIVE_EVIDENCE / 2 ? EMERGING : multiple / BEYOND_TWO_STEPS;
}

export function canShowTrend(points: readonly { readonly atMs: number }[]): boolean {
  return points.length >= MIN_FLOORS && spanMsOf(points) >= MIN_SPAN_MS;
}

export function spanMsOf(points: readonly { readonly atMs: number }[]): number {
  return (points.at(-1)?.atMs ?? 0) - (points[0]?.atMs ?? 0);
}

export function seriesOf(
  run: readonly Observation[],
  signal: Signal,
): { points: LoadedPoint[]; hasLoad: boolean } {
  // A series that comes and goes must not look like pods that do.
  const hasContainers = run.every(({ containers }) => containers !== null);
  const loaded: LoadedPoint[] = [];
  const bare: LoadedPoint[] = [];
  for (const observation of run) {
    const value = signal.read(observation);
    if (value === null) continue;
    const load = hasContainers ? loadOf(observation) : observation.pods;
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
