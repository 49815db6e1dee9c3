import { HOUR_MS } from '../../../core/node/units.ts';
import type { Ledger } from './ledger.ts';

/** Replicas' clocks differ by less. */
export const CLOCK_TOLERANCE_MS = HOUR_MS;

/** Whether a time was written while the clock was far ahead. */
export function isAhead(atMs: number, nowMs: number): boolean {
  return atMs > nowMs + CLOCK_TOLERANCE_MS;
}

/**
 * Brings such times back, so that no cooldown or wait lasts for weeks. A launch's deadline stays:
 * its pod really can fire until then.
 */
export function forgetTheFuture({ state, nowMs }: Ledger): void {
  const capped = (atMs: number): number => (isAhead(atMs, nowMs) ? nowMs : atMs);
  const corrected = <T extends { readonly atMs: number }>(dated: T): T => ({
    ...dated,
    atMs: capped(dated.atMs),
  });

  state.launches = state.launches.map(corrected);
  state.pause &&= corrected(state.pause);
  for (const item of [...state.requests, ...state.rollouts]) {
    item.approvals = item.approvals.map(corrected);
    if (item.state.kind === 'done') item.state = corrected(item.state);
  }
  for (const request of state.requests) {
    if ('troubleSinceMs' in request.state) {
      const { troubleSinceMs } = request.state;
      request.state = {
        ...request.state,
        troubleSinceMs: troubleSinceMs && capped(troubleSinceMs),
      };
    }
    if (request.state.kind === 'verifying') {
      request.state = { ...request.state, seenAtMs: capped(request.state.seenAtMs) };
    }
  }
}
