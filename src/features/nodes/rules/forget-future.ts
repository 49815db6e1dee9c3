import { isFromTheFuture, redated, unlessFuture } from '../../../core/time/clock-jump.ts';
import type { NodeHistory } from './node-history.ts';
import type { TrackedNode } from './tracked-node.ts';

/** A node without its times from the future, so that it is due to be tried and profiled. */
export function trackedAt(tracked: TrackedNode, nowMs: number): TrackedNode {
  const { triedAtMs, surveyedAtMs, pending, profiled, cases } = tracked;
  return {
    ...tracked,
    triedAtMs: unlessFuture(triedAtMs, nowMs) ?? nowMs,
    surveyedAtMs: unlessFuture(surveyedAtMs, nowMs),
    pending: pending.filter(({ atMs }) => !isFromTheFuture(atMs, nowMs)),
    profiled: profiled && isFromTheFuture(profiled.reading.atMs, nowMs) ? null : profiled,
    cases: cases.map((each) => ({
      ...each,
      healthySinceMs: unlessFuture(each.healthySinceMs, nowMs),
    })),
  };
}

/** A history without what is dated in the future. Its last verdict stands, as one of just now. */
export function historyAt(history: NodeHistory, nowMs: number): NodeHistory {
  const { readings, baseline, headroom, last } = history;
  return {
    ...history,
    readings: withoutExcursion(readings, nowMs),
    accounts: withoutExcursion(history.accounts, nowMs),
    baseline: unlessFuture(baseline, nowMs),
    headroom: unlessFuture(headroom, nowMs),
    last: redated(last, nowMs),
  };
}

/**
 * Readings from the future may be true ones, if it is now that the clock is wrong. So they go only
 * if they look like an excursion: shorter than the way to them, and than the rest of the history.
 */
function withoutExcursion<T extends { readonly atMs: number }>(
  readings: readonly T[],
  nowMs: number,
): readonly T[] {
  const ahead = readings.filter(({ atMs }) => isFromTheFuture(atMs, nowMs));
  const [oldest, first, last] = [readings[0], ahead[0], ahead.at(-1)];
  if (!oldest || !first || !last) return readings;
  const isExcursion = last.atMs - first.atMs < Math.min(first.atMs - nowMs, nowMs - oldest.atMs);
  return isExcursion ? readings.slice(0, -ahead.length) : readings;
}
