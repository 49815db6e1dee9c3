import type { Problem } from '../../../core/node/problem.ts';
import { MINUTE_MS } from '../../../core/node/units.ts';
import { isFromTheFuture } from '../../../core/time/clock-jump.ts';

const FIRST_WAIT_MS = MINUTE_MS;
const MAX_WAIT_MS = 30 * MINUTE_MS;
/** With the waits between them, about half an hour in which to invite the bot. */
export const MAX_REFUSALS = 6;

/** Why a subscription's latest digest has not arrived. */
export interface DigestFailure extends Pick<Problem, 'cause' | 'next'> {
  /** The run that failed. Once the subscription is due at another time, it was given up. */
  readonly dueAtMs: number;
  readonly atMs: number;
  readonly tries: number;
  /** The tries that Slack refused for a reason that will not pass. An outage is waited out. */
  readonly refusals: number;
}

export interface FailedTry {
  readonly dueAtMs: number;
  readonly atMs: number;
  readonly problem: Problem;
  readonly isLasting: boolean;
}

export function afterFailedTry(
  before: DigestFailure | undefined,
  { dueAtMs, atMs, problem: { cause, next }, isLasting }: FailedTry,
): DigestFailure {
  const { tries, refusals } = before?.dueAtMs === dueAtMs ? before : { tries: 0, refusals: 0 };
  return { dueAtMs, atMs, cause, next, tries: tries + 1, refusals: refusals + Number(isLasting) };
}

/** Each wait is twice the one before, since every try costs a look at the clusters. */
export function isBackingOff({ atMs, tries }: DigestFailure, nowMs: number): boolean {
  const waitMs = Math.min(MAX_WAIT_MS, FIRST_WAIT_MS * 2 ** (tries - 1));
  return nowMs < atMs + waitMs && !isFromTheFuture(atMs, nowMs);
}
