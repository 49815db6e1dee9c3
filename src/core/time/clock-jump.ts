// What was stored while the clock was ahead would pass for recent until that date came. So such
// times are best repaired once, where their record is read.
import { MINUTE_MS } from '../node/units.ts';

/** How far the clocks of two replicas may differ without either counting as wrong. */
export const MAX_SKEW_MS = 5 * MINUTE_MS;

/** Whether a time that should be past was taken by a clock that had jumped ahead. */
export function isFromTheFuture(atMs: number, nowMs: number): boolean {
  return atMs > nowMs + MAX_SKEW_MS;
}

/** Forgets a time, or a dated value, that is from the future. */
export function unlessFuture<T extends number | { readonly atMs: number }>(
  dated: T | null,
  nowMs: number,
): T | null {
  const atMs = typeof dated === 'number' ? dated : (dated?.atMs ?? nowMs);
  return isFromTheFuture(atMs, nowMs) ? null : dated;
}

/** Keeps a value from the future, as one of just now. */
export function redated<T extends { readonly atMs: number }>(
  dated: T | null,
  nowMs: number,
): T | null {
  return dated && isFromTheFuture(dated.atMs, nowMs) ? { ...dated, atMs: nowMs } : dated;
}

/** A wait that began by a clock which was ahead is over. */
export function isWithin(waitMs: number, sinceMs: number, nowMs: number): boolean {
  return nowMs < sinceMs + waitMs && !isFromTheFuture(sinceMs, nowMs);
}
