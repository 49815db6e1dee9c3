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
  for (const approval of state.approvals) {
    // A standing approval keeps such a consent, by which it sees that the clock has gone back.
    if (approval.scope !== 'cause') approval.consents = approval.consents.map(corrected);
    if ('atMs' in approval.state) approval.state = corrected(approval.state);
  }
  for (const restart of state.restarts) {
    restart.consents = restart.consents.map(corrected);
    if (restart.state.kind === 'done') restart.state = corrected(restart.state);
    if ('troubleSinceMs' in restart.state) {
      const { troubleSinceMs } = restart.state;
      restart.state = {
        ...restart.state,
        troubleSinceMs: troubleSinceMs && capped(troubleSinceMs),
      };
    }
    if (restart.state.kind === 'verifying') {
      restart.state = { ...restart.state, seenAtMs: capped(restart.state.seenAtMs) };
    }
  }
}
