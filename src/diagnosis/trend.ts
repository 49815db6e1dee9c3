import { DAY_MS, HOUR_MS, MINUTE_MS } from '../units.ts';
import type { Observation } from './history.ts';
import { fitLine, type LineFit, type LoadedPoint, MIN_FLOORS } from './line-fit.ts';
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

export const EMERGING = 0.5;
export const SUSTAINED = 1;

export const MIN_SPAN_MS = 15 * MINUTE_MS;
/** Long enough for a daily cycle to have come back down. */
export const LONG_SPAN_MS = 30 * HOUR_MS;

/** A leak can begin late in a process's life, so its recent past is judged apart, too. */
const WINDOWS_MS = [
  Infinity,
  ...[14, 7, 4, 3, 2].map((days) => days * DAY_MS),
  ...[39, 30, 18, 10, 6, 3, 1.5, 0.75].map((hours) => hours * HOUR_MS),
];

/** Without pod counts, growth proves a leak only beyond what this many new pods could cost. */
const UNSEEN_PODS = 60;

/** The strongest trend of one process's readings, if any. */
export function findTrend(run: readonly Observation[], signal: Signal): Trend | null {
  const { points, hasLoad } = seriesOf(run, signal);
  const toMs = points.at(-1)?.atMs ?? 0;
  let strongest: Trend | null = null;
  let previousStart = -1;
  for (const windowMs of WINDOWS_MS) {
    const start = Math.max(
      0,
      points.findLastIndex(({ atMs }) => atMs <= toMs - windowMs),
    );
    if (start === previousStart) continue;
    previousStart = start;
    const trend = judgeWindow(points.slice(start), signal, hasLoad);
    if (trend && trend.strength > (strongest?.strength ?? 0)) strongest = trend;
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
  const { amount, share } =
    last.atMs - first.atMs < LONG_SPAN_MS ? signal.shortBar : signal.longBar;
  // What a kubelet has leaked already must not raise the bar for it.
  const barFrom = (level: number): number =>
    Math.max(amount, share * Math.min(level, ceilingOf(signal, hasLoad ? first.load : null)));

  // Most kubelets are flat, and a sweep judges thousands: they are spared the fit.
  const early = lowest(points.slice(0, points.length / 3));
  if (lowest(points.slice(-2)) - early < 0.8 * EMERGING * barFrom(early)) return null;

  const fit = fitLine(points, signal.perPod);
  if (!fit?.steady || !fit.ongoing) return null;
  const bar = barFrom(fit.start);
  const rise = fit.rise + fit.perPod * fit.loadRise;
  const unexplained = rise - signal.perPod * Math.max(0, fit.loadRise);
  if (unexplained < EMERGING * bar) return null;
  const strength = hasLoad
    ? unexplained / bar
    : Math.max(EMERGING, (rise - signal.perPod * UNSEEN_PODS) / bar);
  return { signal, fromMs: first.atMs, toMs: last.atMs, fit, strength };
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
  const all: LoadedPoint[] = [];
  for (const observation of run) {
    const value = signal.read(observation);
    const load = hasContainers ? loadOf(observation) : observation.pods;
    if (value !== null) all.push({ atMs: observation.atMs, value, load: load ?? Number.NaN });
  }
  const loaded = all.filter(({ load }) => !Number.isNaN(load));
  return loaded.length * 2 > all.length
    ? { points: loaded, hasLoad: true }
    : { points: all.map((point) => ({ ...point, load: 0 })), hasLoad: false };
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

function lowest(points: readonly LoadedPoint[]): number {
  return points.reduce((least, { value }) => Math.min(least, value), Infinity);
}
