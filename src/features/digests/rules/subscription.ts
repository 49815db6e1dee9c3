import { ProblemError } from '../../../core/node/problem.ts';
import type { Scheduled } from '../records/tables.ts';
import { parseSchedule } from './schedule.ts';

/** A channel's standing order for a digest. */
export type Subscription = Omit<Scheduled, 'dueAtMs' | 'sinceMs' | 'resetAtMs' | 'failure'>;

/** A clock that was ahead has used up the keys of runs that are still to come, so a reset changes them. */
export function runKeyOf({ id, dueAtMs, resetAtMs }: Scheduled): string {
  return resetAtMs === undefined ? `${id}/${dueAtMs}` : `${id}/${dueAtMs}/${resetAtMs}`;
}

/** The cluster's name comes last or first. A schedule that is whole without it takes precedence. */
export function parseOrder(
  words: readonly string[],
  clusterNames: readonly string[],
  defaultTimezone: string,
): Pick<Subscription, 'schedule' | 'cluster'> {
  const named = (word = ''): string | undefined =>
    clusterNames.find((name) => name.toLowerCase() === word.toLowerCase());
  try {
    return { schedule: parseSchedule(words.join(' '), defaultTimezone), cluster: null };
  } catch (error) {
    const index = words.findLastIndex((word) => named(word));
    const cluster = named(words[index]);
    if (cluster) {
      const schedule = parseSchedule(words.toSpliced(index, 1).join(' '), defaultTimezone);
      return { schedule, cluster };
    }
    if (!(error instanceof ProblemError)) throw error;
    const names = clusterNames.map((name) => `\`${name}\``).join(', ');
    const next = `${error.problem.next} A cluster may follow: ${names}.`;
    throw new ProblemError({ ...error.problem, next });
  }
}
