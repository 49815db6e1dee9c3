import type { Outlook } from '../../../../core/node/outlook.ts';
import { DAY_MS, MIB } from '../../../../core/node/units.ts';
import type { StandingApproval } from '../approval.ts';
import type { Ledger } from '../ledger.ts';
import { openSpans } from '../windows.ts';

export const DUE = {
  /** A node is due once its evictions could start within this time. */
  withinMs: 3 * DAY_MS,
  /** A restart that frees less than this is never worth making unasked. */
  minFreedBytes: 32 * MIB,
  /** Nor is one that could wait, and neither buys this much time nor doubles what is left. */
  minBoughtMs: DAY_MS,
  /**
   * By those rules alone, a leak that fills its node in four days would be restarted daily. So a
   * second restart waits until this little time is left, unless it buys many times what is left.
   */
  again: { withinMs: DAY_MS, minGain: 10 },
} as const;

export interface Moment {
  readonly nowMs: number;
  /** When the window after the present or next one opens. Without windows, now. */
  readonly followingMs: number;
}

export function momentOf({ policy, nowMs }: Pick<Ledger, 'policy' | 'nowMs'>): Moment {
  const [, following] = openSpans(policy, nowMs);
  return { nowMs, followingMs: following?.fromMs ?? nowMs };
}

/** Whether this window is its last chance. */
export function cannotWait({ isCritical, evictionAtMs }: Outlook, moment: Moment): boolean {
  return isCritical || (evictionAtMs ?? Infinity) <= moment.followingMs;
}

/** `isAgain` is for a process that started after the standing approval was given. */
export function isRestartDue(outlook: Outlook, moment: Moment, isAgain: boolean): boolean {
  if (outlook.heldBytes < DUE.minFreedBytes) return false;
  if (cannotWait(outlook, moment)) return true;
  const leftMs = (outlook.evictionAtMs ?? Infinity) - moment.nowMs;
  if (leftMs > DUE.withinMs) return false;
  return isAgain && leftMs > DUE.again.withinMs
    ? boughtMs(outlook) >= DUE.again.minGain * leftMs
    : boughtMs(outlook) >= Math.min(DUE.minBoughtMs, leftMs);
}

export function isDueUnder(
  { consents }: StandingApproval,
  outlook: Outlook,
  moment: Moment,
): boolean {
  const isAgain = (outlook.startedAtMs ?? 0) > (consents.at(-1)?.atMs ?? Infinity);
  return isRestartDue(outlook, moment, isAgain);
}

/** How much later evictions would come after a restart now. */
export function boughtMs({ heldBytes, bytesPerDay }: Outlook): number {
  return bytesPerDay && bytesPerDay > 0 ? (heldBytes / bytesPerDay) * DAY_MS : Infinity;
}
