import { MINUTE_MS } from '../node/units.ts';

/** How far the clocks of two replicas may differ without either counting as wrong. */
export const MAX_SKEW_MS = 5 * MINUTE_MS;

/** Whether a time that should be past was taken by a clock that had jumped ahead. */
export function isFromTheFuture(atMs: number, nowMs: number): boolean {
  return atMs > nowMs + MAX_SKEW_MS;
}

/** A stored time, or null if it is from the future. */
export function unlessFuture(atMs: number | null, nowMs: number): number | null {
  return atMs !== null && isFromTheFuture(atMs, nowMs) ? null : atMs;
}
