import { ProblemError } from '../../../core/node/problem.ts';
import type { DigestFailure } from './digest-failure.ts';
import type { SentDigest } from './digest.ts';
import { type Schedule, parseSchedule } from './schedule.ts';

/** A channel's standing order for a digest. */
export interface Subscription {
  readonly id: string;
  readonly source: 'settings' | 'command';
  readonly channel: string;
  readonly schedule: Schedule;
  readonly cluster: string | null;
  readonly selector: string | null;
  readonly changesOnly: boolean;
}

export interface Scheduled extends Subscription {
  readonly dueAtMs: number;
  /** Where its restarts start while it has no digest of its own to go by. */
  readonly sinceMs?: number;
  /** When `dueAtMs` was last brought back after a jump of the clock. */
  readonly resetAtMs?: number;
  readonly failure?: DigestFailure;
}

/**
 * The latest run of a subscription. It is saved before the digest is posted, with the digest before
 * it, so that a second try after a crash compares with the same one as the first.
 */
export interface DigestRun {
  readonly dueAtMs: number;
  readonly sent: SentDigest;
  readonly before: SentDigest | null;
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
