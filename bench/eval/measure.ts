import { sumBy } from 'es-toolkit/math';
import type { Noise } from './noise.ts';

/** So many of so many. */
export interface Count {
  readonly part: number;
  readonly whole: number;
}

/** One line of the table. */
export interface Measure {
  readonly name: string;
  readonly count: Count;
  readonly target?: Target;
}

/**
 * `under` is one in that many, and `none` allows no case at all. A target that conflicts with one
 * against false alarms is `heldTo` a lower share, which docs/verdicts.md explains.
 */
export type Target =
  | { readonly atLeast: number; readonly heldTo?: number }
  | { readonly atMost: number }
  | { readonly under: number }
  | 'none';

export function total(counts: readonly Count[]): Count {
  return { part: sumBy(counts, ({ part }) => part), whole: sumBy(counts, ({ whole }) => whole) };
}

export function countOf<T>(items: readonly T[], holds: (item: T) => boolean): Count {
  return { part: items.filter(holds).length, whole: items.length };
}

export interface Trial {
  readonly isQuick: boolean;
  readonly noise: Noise;
  /** That many seeds, from the first. */
  readonly seeds: (count: number) => number[];
}
