import { DAY_MS } from '../model/units.ts';
import type { Leaking } from './causes.ts';

export const MAX_SNOOZE_MS = 30 * DAY_MS;

export interface SnoozeTarget {
  readonly kind: 'cluster' | 'cause' | 'node';
  /** The cluster's name, the leak's id or the node's name. */
  readonly name: string;
}

export interface Snooze extends SnoozeTarget {
  readonly untilMs: number;
  readonly userId: string;
}

export function coversCause(snoozes: readonly Snooze[], leakId: string): boolean {
  return snoozes.some(
    ({ kind, name }) => kind === 'cluster' || (kind === 'cause' && name === leakId),
  );
}

/** A critical leak is never silenced. */
export function isSilenced(snoozes: readonly Snooze[], { node, leak, severity }: Leaking): boolean {
  if (severity === 'critical') return false;
  return (
    coversCause(snoozes, leak.id) ||
    snoozes.some(({ kind, name }) => kind === 'node' && name === node)
  );
}

export function activeSnoozes(snoozes: readonly Snooze[] | null, nowMs: number): Snooze[] {
  return (snoozes ?? []).filter(({ untilMs }) => untilMs > nowMs);
}
