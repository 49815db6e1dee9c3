/** So many of so many. */
export interface Count {
  readonly part: number;
  readonly whole: number;
}

/** One line of the table, with a count for each classifier. The first is this build's. */
export interface Measure {
  readonly name: string;
  readonly counts: readonly Count[];
  readonly target?: Target;
}

/** `under` is one in that many, and `none` allows no case at all. */
export type Target = { readonly atLeast: number } | { readonly under: number } | 'none';

/** Adds up what each case counts, for each classifier that judged it. The first judged them all. */
export function tally<T>(
  cases: readonly (readonly T[])[],
  count: (result: T) => Count | boolean,
): Count[] {
  const totals: Count[] = [];
  for (const results of cases) {
    for (const [at, result] of results.entries()) {
      const each = count(result);
      const { part, whole } = typeof each === 'boolean' ? { part: Number(each), whole: 1 } : each;
      totals[at] = {
        part: (totals[at]?.part ?? 0) + part,
        whole: (totals[at]?.whole ?? 0) + whole,
      };
    }
  }
  return totals;
}

export function countOf<T>(items: readonly T[], holds: (item: T) => boolean): Count {
  return { part: items.filter(holds).length, whole: items.length };
}
