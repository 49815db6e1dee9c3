import type { Restartable } from './node-process.ts';

/** What a plan knows of one leak on one node: a present one, or one that will be back after a restart. */
export interface Outlook {
  readonly node: string;
  readonly cause: string;
  /** Null where no restart that the bot can make would help. */
  readonly component: Restartable | null;
  /** The earliest that the forecast allows; null without one. */
  readonly evictionAtMs: number | null;
  readonly bytesPerDay: number | null;
  /** When the process started, where that is known. */
  readonly startedAtMs: number | null;
  /** What a restart now is expected to free. */
  readonly heldBytes: number;
  readonly isCritical: boolean;
  /** Whether a gate keeps the bot from restarting it, as things stand. */
  readonly isGated?: boolean;
}

/** What it takes for a cluster's nodes to last until a date. */
export interface Plan {
  readonly untilMs: number;
  /** The leaks that would bring evictions or get a restart before then, soonest first. */
  readonly entries: readonly PlanEntry[];
}

export interface PlanEntry extends Pick<Outlook, 'node' | 'cause'> {
  readonly evictionAtMs: number;
  /** Null if it gets no restart. */
  readonly firstDueAtMs: number | null;
  readonly restarts: number;
  /** Why its pods could be evicted all the same. */
  readonly shortfall: Shortfall | null;
}

/** `caps` are the cooldown and the daily cap. `windows` includes too few restarts at once. */
export const SHORTFALLS = ['no-restart', 'gated', 'frees-little', 'caps', 'windows'] as const;
export type Shortfall = (typeof SHORTFALLS)[number];

/** A plan in a few numbers. */
export interface PlanTotals {
  readonly nodes: number;
  readonly restarts: number;
  readonly firstDueAtMs: number | null;
  readonly shortfalls: readonly { readonly kind: Shortfall; readonly nodes: number }[];
}

export function totalsOf({ entries, untilMs }: Plan): PlanTotals {
  const nodesIn = (some: readonly PlanEntry[]): number =>
    new Set(some.map(({ node }) => node)).size;
  const firstMs = entries.reduce((ms, entry) => Math.min(ms, entry.firstDueAtMs ?? ms), Infinity);
  return {
    nodes: nodesIn(entries.filter(({ evictionAtMs }) => evictionAtMs < untilMs)),
    restarts: entries.reduce((sum, { restarts }) => sum + restarts, 0),
    firstDueAtMs: firstMs === Infinity ? null : firstMs,
    shortfalls: SHORTFALLS.map((kind) => ({
      kind,
      nodes: nodesIn(entries.filter(({ shortfall }) => shortfall === kind)),
    })).filter(({ nodes }) => nodes > 0),
  };
}
