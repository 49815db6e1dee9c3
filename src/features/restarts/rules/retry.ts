import type { Problem } from '../../../core/node/problem.ts';
import { formatDuration, SECOND_MS } from '../../../core/node/units.ts';
import type { Ledger } from './ledger.ts';
import type { Restart, Retry } from './restart.ts';

/** The failures that say nothing against the restart, only that somebody did not answer. */
const MAY_PASS = new Set([
  'api-busy',
  'api-error',
  'api-timeout',
  'api-unreachable',
  'login-failed',
  'unauthorized',
  // An API server in trouble gives the same 503 as a kubelet that is down.
  'kubelet-down',
  'kubelet-frozen',
  'kubelet-unreachable',
  'tunnel-down',
  'prometheus-unreachable',
  'prometheus-stale',
  'slack-unreachable',
  'slack-refused',
  'store-busy',
  'store-unavailable',
]);

/** In multiples of `RESTART_TIMEOUT`. Later than that, nobody expects the restart any more. */
const PATIENCE = 5;
const MAX_PAUSE_MS = 30 * SECOND_MS;

export function mayPass({ code }: Problem): boolean {
  return MAY_PASS.has(code);
}

export function isResting({ retry }: Restart, nowMs: number): boolean {
  return !!retry && nowMs < retry.nextAtMs && retry.nextAtMs <= nowMs + MAX_PAUSE_MS;
}

/** Notes a failure. Each pause is half as long as the trouble has lasted. */
export function planRetry({ nowMs }: Ledger, restart: Restart, { cause }: Problem): Retry {
  const sinceMs = Math.min(restart.retry?.sinceMs ?? nowMs, nowMs);
  const pauseMs = Math.min(MAX_PAUSE_MS, Math.max(SECOND_MS, (nowMs - sinceMs) / 2));
  return (restart.retry = { sinceMs, nextAtMs: nowMs + pauseMs, reason: cause });
}

/** The reason to stop trying, once there is one. */
export function outOfPatience({ nowMs, policy }: Ledger, retry: Retry): Problem | null {
  if (nowMs - retry.sinceMs < PATIENCE * policy.RESTART_TIMEOUT) return null;
  return {
    code: 'gave-up',
    cause: `The bot tried for ${formatDuration(nowMs - retry.sinceMs)}. ${retry.reason}`,
    next: 'Nothing was touched. Ask again once that is mended.',
  };
}
