import { sum } from 'es-toolkit/math';
import { type Point, mannKendall, median, pairwiseSlopes, quartiles } from './statistics.ts';
import { TREND } from './thresholds.ts';

export interface LoadedPoint extends Point {
  readonly load: number;
}

/** A straight line through a series, once spikes, pods and steps are taken out. */
export interface LineFit {
  /** Per millisecond, with the quartiles of the slopes that it is the median of. */
  readonly slope: number;
  readonly slowSlope: number;
  readonly fastSlope: number;
  readonly rise: number;
  /** The level at which the series began. */
  readonly start: number;
  readonly loadRise: number;
  /** What a pod was seen to cost. */
  readonly perPod: number;
  /** It rose throughout, rather than by chance or in a cycle. */
  readonly steady: boolean;
  /** It has not levelled off or fallen back. */
  readonly ongoing: boolean;
}

const SEGMENTS = 12;
const STEPS_IGNORED = 2;
/** A jump of this many times the usual surprise is a step. A smaller one is part of the pace. */
const CLEAR_STEP = 3;
/** The costs of a pod that are tried, as shares of the signal's allowance. */
const PER_POD_SHARES = [0, 0.1, 0.17, 0.25, 0.35, 0.5, 0.7, 1];

/** Null when the points are too few, or too bunched, to say anything. */
export function fitLine(points: readonly LoadedPoint[], maxPerPod: number): LineFit | null {
  const floors = floorsOf(points, SEGMENTS);
  const [first, last] = [floors[0], floors.at(-1)];
  if (!first || !last || floors.length < TREND.minReadings) return null;

  const perPod = costPerPod(floors, maxPerPod);
  const levels = withoutPods(floors, perPod);
  // Closing every large jump is the harder test of steadiness, but it would understate the pace.
  const line = withoutSteps(levels, 0);
  const [slowSlope, slope, fastSlope] = quartiles(pairwiseSlopes(withoutSteps(levels, CLEAR_STEP)));
  const spanMs = last.atMs - first.atMs;
  const { tau, z } = mannKendall(line);
  const loads = floors.map(({ atMs, load }) => ({ atMs, value: load }));
  return {
    slope,
    slowSlope,
    fastSlope,
    rise: slope * spanMs,
    start: Math.min(first.value, floors[1]?.value ?? Infinity),
    loadRise: median(pairwiseSlopes(loads)) * spanMs,
    perPod,
    steady: tau >= TREND.minTau && z >= TREND.minZ,
    ongoing: isOngoing(line, slope * spanMs),
  };
}

/** The lowest point of each stretch of time: a Go process's noise is all upward. */
export function floorsOf(points: readonly LoadedPoint[], segments: number): LoadedPoint[] {
  const fromMs = points[0]?.atMs ?? 0;
  const widthMs = ((points.at(-1)?.atMs ?? 0) - fromMs + 1) / segments;
  const floors: LoadedPoint[] = [];
  let floor: LoadedPoint | undefined;
  let current = 0;
  for (const point of points) {
    const segment = Math.floor((point.atMs - fromMs) / widthMs);
    if (floor && segment !== current) floors.push(floor);
    if (!floor || segment !== current || point.value <= floor.value) floor = point;
    current = segment;
  }
  return floor ? [...floors, floor] : [];
}

/** The cost that leaves the smoothest series. */
function costPerPod(floors: readonly LoadedPoint[], maxPerPod: number): number {
  if (floors.every(({ load }) => load === floors[0]?.load)) return 0;
  const roughness = PER_POD_SHARES.map((share) =>
    sum(surprises(withoutPods(floors, share * maxPerPod)).map(Math.abs)),
  );
  return maxPerPod * (PER_POD_SHARES[roughness.indexOf(Math.min(...roughness))] ?? 0);
}

function withoutPods(floors: readonly LoadedPoint[], perPod: number): Point[] {
  return floors.map(({ atMs, value, load }) => ({ atMs, value: value - perPod * load }));
}

/** By how much each move to the next point exceeds the series' usual pace. */
function surprises(points: readonly Point[]): number[] {
  const moves = points.slice(1).map(({ atMs, value }, at) => ({
    elapsedMs: atMs - (points[at]?.atMs ?? 0),
    change: value - (points[at]?.value ?? 0),
  }));
  const pace = median(moves.map(({ elapsedMs, change }) => change / elapsedMs));
  return moves.map(({ elapsedMs, change }) => change - pace * elapsedMs);
}

/**
 * Closes the largest jumps, each of which may be one new DaemonSet or scraper. The way back up from
 * a dip, or a spike that the next point undoes, is no jump: closing it would tilt the line down.
 */
function withoutSteps(points: readonly Point[], timesUsual: number): Point[] {
  const all = surprises(points);
  const lasting = all.map((surprise, at) =>
    Math.max(0, surprise + Math.min(0, all[at - 1] ?? 0, all[at + 1] ?? 0)),
  );
  const smallestStep = Math.max(
    lasting.toSorted((a, b) => b - a)[STEPS_IGNORED - 1] ?? 0,
    timesUsual * median(all.map(Math.abs)),
  );
  let closed = 0;
  return points.map(({ atMs, value }, at) => {
    const jump = lasting[at - 1] ?? 0;
    if (jump >= smallestStep) closed += jump;
    return { atMs, value: value - closed };
  });
}

/** A cache that fills and a burst of work both rise steadily, but only for a while. */
function isOngoing(line: readonly Point[], rise: number): boolean {
  const values = line.map(({ value }) => value);
  const third = Math.round(values.length / 3);
  const early = median(values.slice(0, third));
  const middle = median(values.slice(third, -third));
  const recent = values.slice(-third);
  const isSlowing = median(recent) - middle < 0.3 * (middle - early);
  const isFlat = Math.max(...recent) - Math.min(...recent) < 0.05 * rise;
  const fellBack = (values.at(-1) ?? 0) < middle;
  return !isSlowing && !isFlat && !fellBack;
}
