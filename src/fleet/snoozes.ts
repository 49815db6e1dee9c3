import { Records } from '../store/records.ts';
import type { Store } from '../store/store.ts';
import { DAY_MS } from '../units.ts';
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

export function isSilenced(snoozes: readonly Snooze[], { node, leak, severity }: Leaking): boolean {
  if (severity === 'critical') return false;
  return (
    coversCause(snoozes, leak.id) ||
    snoozes.some(({ kind, name }) => kind === 'node' && name === node)
  );
}

export class Snoozes {
  readonly #byCluster: Records<readonly Snooze[]>;

  constructor(store: Store) {
    this.#byCluster = new Records(store, 'snoozes');
  }

  async active(cluster: string, nowMs: number): Promise<Snooze[]> {
    return ((await this.#byCluster.get(cluster)) ?? []).filter(({ untilMs }) => untilMs > nowMs);
  }

  /** Replaces the target's snooze, and says whether it had one. One that is over ends it. */
  set(cluster: string, snooze: Snooze, nowMs: number): Promise<boolean> {
    return this.#byCluster.update(cluster, (current) => {
      const active = (current ?? []).filter(({ untilMs }) => untilMs > nowMs);
      const others = active.filter(
        ({ kind, name }) => kind !== snooze.kind || name !== snooze.name,
      );
      return {
        value: snooze.untilMs > nowMs ? [...others, snooze] : others,
        result: others.length < active.length,
      };
    });
  }
}
