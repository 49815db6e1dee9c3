import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../../core/node/units.ts';
import type { RestartPolicy } from '../../../platform/config/types.ts';
import type { Ledger } from './ledger.ts';
import { openSpans } from './windows.ts';

/** From the launch until the new process is seen, with the pre-flight. `RESTART_SETTLE` follows. */
const TYPICAL_START_MS = 15 * SECOND_MS;
/** Work that the windows would drag out for longer than this is said to end then. */
const FURTHEST_MS = 365 * DAY_MS;
/** A finer estimate would have its message edited all the time. */
const ESTIMATE_STEP_MS = 15 * MINUTE_MS;

/** An estimate for a number of restarts. */
export interface RolloutPace {
  /** How many run at once, after the first has succeeded. */
  readonly width: number;
  readonly workMs: number;
  /** Null unless the maintenance windows make it later than `workMs` from now. */
  readonly endsAtMs: number | null;
}

export function typicalRestartMs(policy: RestartPolicy): number {
  return TYPICAL_START_MS + policy.RESTART_SETTLE;
}

/** How many of so many nodes may restart at once on one approval, after the first has succeeded. */
export function widthOf(policy: RestartPolicy, nodes: number): number {
  const wish = policy.ROLLOUT_CONCURRENCY;
  const wanted = 'share' in wish ? Math.floor(wish.share * nodes) : wish.nodes;
  return Math.max(1, Math.min(wanted, nodes, policy.RESTART_CONCURRENCY));
}

/** For a rollout of `nodes`, of which `remaining` have not had their turn. */
export function paceOf({ policy, nowMs }: Ledger, nodes: number, remaining = nodes): RolloutPace {
  const width = widthOf(policy, nodes);
  const alone = remaining === nodes ? Math.min(1, nodes) : 0;
  const workMs = (alone + Math.ceil((remaining - alone) / width)) * typicalRestartMs(policy);
  let [leftMs, endsAtMs] = [workMs, nowMs];
  for (const { fromMs, toMs } of openSpans(policy, nowMs)) {
    endsAtMs = Math.min(fromMs + leftMs, toMs);
    leftMs -= endsAtMs - fromMs;
    if (leftMs <= 0 || endsAtMs > nowMs + FURTHEST_MS) break;
  }
  const roughly = Math.ceil(endsAtMs / ESTIMATE_STEP_MS) * ESTIMATE_STEP_MS;
  return { width, workMs, endsAtMs: endsAtMs > nowMs + workMs ? roughly : null };
}
