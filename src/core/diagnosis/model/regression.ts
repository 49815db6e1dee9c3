import { type Column, type Move, type Noise, zeros } from './moves.ts';

/** Generalised least squares, with some terms whose sizes are of no interest. */
export interface Regression {
  /** What those terms leave of a column, scaled so that its noise is independent and of size 1. */
  readonly reduce: (column: Column) => Column;
  /** A reduced column in the units of the moves again. */
  readonly restore: (reduced: Column) => Column;
  /** The move in which one step up would explain the most of a reduced column. */
  readonly likeliestStep: (reduced: Column) => number;
}

/**
 * Each term is given at the size that it usually has, which acts as a normal prior on it. A sweep
 * does this thousands of times, hence the plain loops.
 */
export function regression(
  moves: readonly Move[],
  noise: readonly Noise[],
  terms: readonly Column[],
): Regression {
  // Two moves in a row share a reading, so the covariance has three diagonals and its root two.
  const count = moves.length;
  const [diagonal, below] = [zeros(count), zeros(count)];
  noise.forEach(({ from, to, lasting }, at) => {
    const link =
      at > 0 && moves[at - 1]?.to === moves[at]?.from ? -from / (diagonal[at - 1] ?? 1) : 0;
    below[at] = link;
    diagonal[at] = Math.sqrt(from + to + lasting - link * link);
  });
  const basis: Column[] = [];
  const reduce = (column: Column, isTerm = false): Column => {
    const rest = zeros(count + terms.length);
    for (let at = 0, last = 0; at < count; at++) {
      last = ((column[at] ?? 0) - (below[at] ?? 0) * last) / (diagonal[at] ?? 1);
      rest[at] = last;
    }
    // A prior is one more observation, which says that its term is 0 give or take 1.
    if (isTerm) rest[count + basis.length] = 1;
    for (const unit of basis) add(rest, unit, -dot(rest, unit));
    return rest;
  };
  for (const term of terms) {
    const rest = reduce(term, true);
    basis.push(add(zeros(rest.length), rest, 1 / Math.sqrt(dot(rest, rest))));
  }
  const restore = (reduced: Column): Column => {
    const column = zeros(count);
    for (let at = 0, last = 0; at < count; last = reduced[at++] ?? 0) {
      column[at] = (diagonal[at] ?? 0) * (reduced[at] ?? 0) + (below[at] ?? 0) * last;
    }
    return column;
  };
  const likeliestStep = (reduced: Column): number => {
    let [best, most] = [0, 0];
    for (let at = count - 1, match = 0, norm = 0; at >= 0; at--) {
      const [link, own] = [below[at + 1] ?? 0, diagonal[at] ?? 1];
      match = ((reduced[at] ?? 0) - link * match) / own;
      norm = (1 + link * link * norm) / (own * own);
      if (match / Math.sqrt(norm) > most) [best, most] = [at, match / Math.sqrt(norm)];
    }
    return best;
  };
  return { reduce, restore, likeliestStep };
}

export function dot(a: Column, b: Column): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += (a[at] ?? 0) * (b[at] ?? 0);
  return total;
}

function add(to: Column, column: Column, times: number): Column {
  for (let at = 0; at < to.length; at++) to[at] = (to[at] ?? 0) + times * (column[at] ?? 0);
  return to;
}
