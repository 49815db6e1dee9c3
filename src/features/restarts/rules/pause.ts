import type { Blockers } from '../../../platform/alertmanager/blockers.ts';
import type { Ledger } from './ledger.ts';

export function pause(ledger: Ledger, by: string): void {
  if (ledger.state.pause) return;
  ledger.state.pause = { by, atMs: ledger.nowMs };
  ledger.audit('paused', {}, by, 'Restarts in this cluster are paused.');
}

/** Stands where a halt names its node, if it has none. */
const LOST_LEDGER = 'a lost record of restarts';

export interface Resumption {
  readonly resumed: boolean;
  /** What had halted the cluster, or still does: a node's name, or `LOST_LEDGER`. */
  readonly haltedBy: string | null;
}

export function resume(ledger: Ledger, by: string, evenHalted: boolean): Resumption {
  const { state } = ledger;
  const haltedBy = state.halt && (state.halt.node ?? LOST_LEDGER);
  if (state.halt ? !evenHalted : !state.pause) return { resumed: false, haltedBy };
  state.pause = null;
  state.halt = null;
  ledger.audit('resumed', {}, by, 'Restarts in this cluster are allowed again.');
  return { resumed: true, haltedBy };
}

/** Notes what Alertmanager has just said. Null is that nothing stands against restarts. */
export function noteBlockers({ state, nowMs }: Ledger, blockers: Blockers | null): void {
  if (blockers) state.hold = { blockers, sinceMs: Math.min(state.hold?.sinceMs ?? nowMs, nowMs) };
  else delete state.hold;
}
