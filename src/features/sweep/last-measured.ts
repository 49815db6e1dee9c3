import { isFromTheFuture } from '../../core/time/clock-jump.ts';
import type { SweepSummary } from './rules/sweep-summary.ts';

/** When a sweep last succeeded. Null if none has, or if its date is from a clock that was ahead. */
export function lastMeasuredAtMs(summary: SweepSummary | null, nowMs: number): number | null {
  const atMs = summary?.measuredAtMs ?? null;
  return atMs !== null && isFromTheFuture(atMs, nowMs) ? null : atMs;
}
