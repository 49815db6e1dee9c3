import type { Leak } from '../../../core/node/diagnosis.ts';
import { snoozeNameOf } from '../../../core/node/snooze-name.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { isFromTheFuture } from '../../../core/time/clock-jump.ts';
import type { Leaking } from '../../nodes/index.ts';

export const MAX_SNOOZE_MS = 30 * DAY_MS;

export interface SnoozeTarget {
  readonly kind: 'cluster' | 'cause' | 'node';
  /** The cluster's name, the node's name, or a leak's id or `snoozeNameOf`. */
  readonly name: string;
}

export interface Snooze extends SnoozeTarget {
  /** When it was set. Absent if an older release set it. */
  readonly fromMs?: number;
  readonly untilMs: number;
  readonly userId: string;
  readonly reason?: string;
}

export function coversCause(snoozes: readonly Snooze[], leak: Leak): boolean {
  return snoozes.some(
    ({ kind, name }) =>
      kind === 'cluster' || (kind === 'cause' && (name === leak.id || name === snoozeNameOf(leak))),
  );
}

/** A critical leak is never silenced. */
export function isSilenced(snoozes: readonly Snooze[], { node, leak, severity }: Leaking): boolean {
  if (severity === 'critical') return false;
  return (
    coversCause(snoozes, leak) || snoozes.some(({ kind, name }) => kind === 'node' && name === node)
  );
}

export function activeSnoozes(snoozes: readonly Snooze[] | null, nowMs: number): Snooze[] {
  return withClockCorrected(snoozes ?? [], nowMs).filter(({ untilMs }) => untilMs > nowMs);
}

/** Whether it was set while the clock was ahead, and so would last longer than was asked. */
export function isMisdated({ fromMs, untilMs }: Snooze, nowMs: number): boolean {
  return isFromTheFuture(fromMs ?? untilMs - MAX_SNOOZE_MS, nowMs);
}

/** A misdated snooze runs for its length from now. One whose length is not known ends. */
export function withClockCorrected(snoozes: readonly Snooze[], nowMs: number): Snooze[] {
  return snoozes.flatMap((snooze) => {
    if (!isMisdated(snooze, nowMs)) return snooze;
    const { fromMs, untilMs } = snooze;
    return fromMs === undefined
      ? []
      : { ...snooze, fromMs: nowMs, untilMs: nowMs + untilMs - fromMs };
  });
}
