import { sum } from 'es-toolkit/math';

/** Interpolates between the two nearest ranks; NaN of nothing. */
export function quantile(values: readonly number[], share: number): number {
  return quantileOfSorted(ascending(values), share);
}

export function quartiles(values: readonly number[]): [number, number, number] {
  const sorted = ascending(values);
  const at = (share: number): number => quantileOfSorted(sorted, share);
  return [at(0.25), at(0.5), at(0.75)];
}

function quantileOfSorted(sorted: ArrayLike<number>, share: number): number {
  const rank = (sorted.length - 1) * share;
  const below = sorted[Math.floor(rank)] ?? Number.NaN;
  return below + ((sorted[Math.ceil(rank)] ?? below) - below) * (rank % 1);
}

/** On the dozen values of a trend, insertion is several times faster than the built-in sorts. */
const FEW = 24;

function ascending(values: readonly number[]): ArrayLike<number> {
  if (values.length > FEW) return new Float64Array(values).sort();
  const sorted = values.slice();
  for (let end = 1; end < sorted.length; end++) {
    const value = sorted[end] ?? 0;
    let at = end;
    for (; at > 0 && (sorted[at - 1] ?? 0) > value; at--) sorted[at] = sorted[at - 1] ?? 0;
    sorted[at] = value;
  }
  return sorted;
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}

/** The chance of `count` or more events where `mean` are expected. */
export function poissonAtLeast(count: number, mean: number): number {
  if (count <= 0) return 1;
  // Far from the mean the answer is 0 or 1 for every purpose here, and the terms would underflow.
  if (mean > 500 || count > 2000) return count > mean + 5 * Math.sqrt(mean) ? 0 : 1;
  let term = Math.exp(-mean);
  let fewer = 0;
  for (let events = 0; events < count; events++) {
    fewer += term;
    term *= mean / (events + 1);
  }
  return Math.max(0, 1 - fewer);
}

export interface Point {
  readonly atMs: number;
  readonly value: number;
}

/** The slope, per millisecond, between every two points. Their median is Theil and Sen's. */
export function pairwiseSlopes(points: readonly Point[]): number[] {
  const slopes: number[] = [];
  for (const earlier of points) {
    for (const later of points) {
      const elapsedMs = later.atMs - earlier.atMs;
      if (elapsedMs > 0) slopes.push((later.value - earlier.value) / elapsedMs);
    }
  }
  return slopes;
}

/** Kendall's tau, 1 if every point is above all before it, and the Mann-Kendall test's z. */
export function mannKendall(points: readonly Point[]): { tau: number; z: number } {
  const n = points.length;
  const score = sum(pairwiseSlopes(points).map(Math.sign));
  return {
    tau: score / ((n * (n - 1)) / 2),
    z: score / Math.sqrt((n * (n - 1) * (2 * n + 5)) / 18),
  };
}
