import type { Signal } from './components/spec.ts';
import { type Explanations, explain, largestFall } from './explanations.ts';
import { type LineFit, type LoadedPoint, fitLine, floorsOf } from './line-fit.ts';
import { ceilingOf } from './signals.ts';
import { EXPLANATION, TREND } from './thresholds.ts';

/** One signal's readings of one process, oldest first. Without `hasLoad`, every load is 0. */
export interface Series {
  readonly points: readonly LoadedPoint[];
  readonly hasLoad: boolean;
}

/** The end of a series, from the point at `start`. */
export interface Window extends Series {
  readonly start: number;
  readonly signal: Signal;
  /** The cache that a longer window showed. */
  readonly cache?: Explanations;
  /** How many processes the points are of, if more than one. Chance shrinks with their root. */
  readonly runs?: number;
}

export type Rise =
  /** `strength` is the unexplained rise as a multiple of the bar, or less where it is in doubt. */
  | { readonly kind: 'steady'; readonly fit: LineFit; readonly strength: number }
  | { readonly kind: 'levelling-off'; readonly cache: Explanations };

const JUMP_SEGMENTS = 24;

/** Null unless the window rises by more than pods, steps, cycles and the known cache explain. */
export function judgeWindow(window: Window): Rise | null {
  const { signal, hasLoad, runs = 1 } = window;
  const points = window.points.slice(window.start);
  const quarters = floorsOf(points, 4);
  const [first, lowest, last] = [points[0], quarters[0], points.at(-1)];
  if (!first || !lowest || !last) return null;
  const spanMs = last.atMs - first.atMs;
  // What a process has leaked already must not raise the bar for it.
  const level = Math.min(lowest.value, ceilingOf(signal, hasLoad ? first.load : null));
  const swing = spanMs <= TREND.shortSpanMs ? EXPLANATION.swingShare * last.value : 0;
  const bar = Math.max(swing, barOf(signal, spanMs, level) / Math.sqrt(runs));
  const perPod = signal.perPod * (spanMs < TREND.longSpanMs ? 1 : EXPLANATION.podShareOverDays);
  if (!mayBeRising(quarters, perPod, TREND.suspectStrength * bar)) return null;

  const excused = excusedRise(window, spanMs, bar);
  if (last.value - lowest.value < excused) return null;
  const fit = fitLine(points, signal.perPod);
  if (!fit?.steady || fit.rise < excused) return null;
  const rise = fit.rise + fit.perPod * fit.loadRise - perPod * Math.max(0, fit.loadRise);
  if (rise < TREND.suspectStrength * bar) return null;
  const unseen = hasLoad ? 0 : signal.perPod * TREND.unseenPods;
  return weigh(points, {
    signal,
    fit,
    spanMs,
    runs,
    bars: (rise - unseen) / bar,
  });
}

interface Candidate {
  readonly signal: Signal;
  readonly fit: LineFit;
  readonly spanMs: number;
  readonly runs: number;
  readonly bars: number;
}

/** A rise is as strong as it is large only if a line explains it clearly best. */
function weigh(points: readonly LoadedPoint[], candidate: Candidate): Rise | null {
  const { signal, fit, spanMs, bars } = candidate;
  const isOverDays = spanMs >= TREND.longSpanMs;
  const explanations = explain(
    points,
    isOverDays ? Infinity : EXPLANATION.dearestPod * signal.perPod,
  );
  const { overSteps, overCache } = explanations;
  const mayBeCache = fit.rise < EXPLANATION.largestCacheBars * signal.shortBar.amount;
  if (mayBeCache && overCache < -EXPLANATION.cacheLead) {
    return { kind: 'levelling-off', cache: explanations };
  }
  const needed = EXPLANATION.overSteps[isOverDays ? 'days' : 'hours'] * stretchOf(spanMs);
  const overNeeded = isOverDays && bars >= EXPLANATION.plainStrength ? 1 : overSteps / needed;
  if (!fit.ongoing || (isOverDays && overNeeded < TREND.suspectStrength)) return null;
  const isSure =
    overNeeded >= 1 &&
    (!mayBeCache || overCache >= leadOverCache(candidate)) &&
    !(isOverDays && isMostlyOneJump(points));
  return { kind: 'steady', fit, strength: Math.max(TREND.suspectStrength, isSure ? bars : 0) };
}

/** What a fit leaves of a jump that dwarfs the rest, as when it falls in a gap, can pass for a slope. */
function isMostlyOneJump(points: readonly LoadedPoint[]): boolean {
  const values = floorsOf(points, JUMP_SEGMENTS).map(({ value }) => value);
  const jumps = values.slice(1).map((value, at) => value - (values[at] ?? 0));
  return (
    Math.max(...jumps) > EXPLANATION.oneJumpShare * (Math.max(...values) - Math.min(...values))
  );
}

function leadOverCache({ spanMs, runs, bars }: Candidate): number {
  const { urgentSpanMs, overCache } = EXPLANATION;
  // Waiting shows no more of a process that is restarted every night.
  if (runs > 1) return overCache.runs;
  if (spanMs <= urgentSpanMs) return -Infinity;
  if (spanMs < TREND.longSpanMs) return overCache.hours;
  if (bars >= EXPLANATION.plainStrength) return overCache.plain;
  return Math.min(bars, overCache.days) * stretchOf(spanMs);
}

/** A leak shows more clearly the longer it is watched, and steps and caches have longer to add up. */
function stretchOf(spanMs: number): number {
  return Math.min(EXPLANATION.mostStretch, Math.max(1, spanMs / EXPLANATION.stricterFromMs));
}

/** The rise that may be the rest of a cache, or the way back up from an earlier fall. */
function excusedRise(
  { points, start, signal, cache }: Window,
  spanMs: number,
  bar: number,
): number {
  // The fall before a rise often ends inside the window.
  const before = points.slice(0, start + 1 + (points.length - start) / 4);
  const fall = largestFall(before, Math.min(EXPLANATION.heldMs, spanMs / 4), signal.perPod / 3);
  return (
    EXPLANATION.margin *
    Math.max(
      fall >= EXPLANATION.leastFallBars * bar ? fall : 0,
      cache?.cacheRiseSince(points[start]?.atMs ?? 0) ?? 0,
    )
  );
}

/** What a rise from `level` must clear in a window of this span. */
export function barOf({ shortBar, longBar }: Signal, spanMs: number, level: number): number {
  if (spanMs >= TREND.longSpanMs) {
    const stretch = Math.sqrt(Math.max(1, spanMs / EXPLANATION.stricterFromMs));
    return stretch * Math.max(longBar.amount, longBar.share * level);
  }
  const caution = spanMs > TREND.shortSpanMs ? TREND.upswingFactor : 1;
  return caution * Math.max(shortBar.amount, shortBar.share * level);
}

/** Most processes are flat, and a sweep judges thousands: this spares them the fit. */
function mayBeRising(quarters: readonly LoadedPoint[], perPod: number, least: number): boolean {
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
