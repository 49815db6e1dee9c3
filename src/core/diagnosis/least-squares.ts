export type Vector = Float64Array;

/** The squared errors that a fit leaves with no step in the level, with its best one, and best two. */
export type Errors = readonly [number, number, number];

/** A least-squares fit of some values, to which terms are added one at a time. */
export interface Fit {
  /** Orthonormal, and spanning the terms so far. */
  readonly basis: readonly Vector[];
  readonly residuals: Vector;
  /** The last term's coefficient. */
  readonly coefficient: number;
}

/** Less than this share of a term is rounding: the earlier terms cover it. */
const NEGLIGIBLE = 1e-9;

export function fitOf(values: Vector, terms: readonly Vector[]): Fit {
  return terms.reduce<Fit>(withTerm, { basis: [], residuals: values, coefficient: 0 });
}

export function withTerm(fit: Fit, term: Vector): Fit {
  const direction = term.slice();
  for (const earlier of fit.basis) subtract(direction, earlier, dot(direction, earlier));
  const length = Math.sqrt(dot(direction, direction));
  if (length ** 2 <= NEGLIGIBLE * dot(term, term)) return { ...fit, coefficient: 0 };
  for (let at = 0; at < direction.length; at++) direction[at] = (direction[at] ?? 0) / length;
  const share = dot(fit.residuals, direction);
  const residuals = fit.residuals.slice();
  subtract(residuals, direction, share);
  return { basis: [...fit.basis, direction], residuals, coefficient: share / length };
}

/**
 * Tries a step at every point and at every two. A step's product with a vector is the sum of that
 * vector's tail, so no step has to be built or fitted.
 */
export function errorsWithSteps({ basis, residuals }: Fit): Errors {
  const count = residuals.length;
  const tails = basis.map(tailSums);
  const gains = tailSums(residuals);
  const overlap = (earlier: number, later: number): number => {
    let rest = count - later;
    for (const tail of tails) rest -= (tail[earlier] ?? 0) * (tail[later] ?? 0);
    return rest;
  };
  const sizes = gains.map((_, at) => Math.max(NEGLIGIBLE, overlap(at, at)));
  let [one, two] = [0, 0];
  for (let later = 1; later < count; later++) {
    const gain = gains[later] ?? 0;
    const size = sizes[later] ?? 1;
    one = Math.max(one, gain ** 2 / size);
    for (let earlier = 1; earlier < later; earlier++) {
      const shared = overlap(earlier, later);
      const further = (gains[earlier] ?? 0) - (gain * shared) / size;
      const rest = Math.max(NEGLIGIBLE, (sizes[earlier] ?? 1) - shared ** 2 / size);
      two = Math.max(two, gain ** 2 / size + further ** 2 / rest);
    }
  }
  const error = dot(residuals, residuals);
  return [error, Math.max(0, error - one), Math.max(0, error - two)];
}

function tailSums(vector: Vector): Vector {
  const sums = vector.slice();
  for (let at = sums.length - 2; at >= 0; at--) sums[at] = (sums[at] ?? 0) + (sums[at + 1] ?? 0);
  return sums;
}

export function dot(a: Vector, b: Vector): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += (a[at] ?? 0) * (b[at] ?? 0);
  return total;
}

function subtract(from: Vector, direction: Vector, times: number): void {
  for (let at = 0; at < from.length; at++)
    from[at] = (from[at] ?? 0) - times * (direction[at] ?? 0);
}
