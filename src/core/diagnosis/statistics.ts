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

function ascending(values: readonly number[]): ArrayLike<number> {
  return new Float64Array(values).sort();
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
