import * as z from 'zod';
import type { Leak, Severity } from '../../../core/node/diagnosis.ts';
import { snoozeNameOf } from '../../../core/node/cause.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { isFromTheFuture } from '../../../core/time/clock-jump.ts';

export const MAX_SNOOZE_MS = 30 * DAY_MS;

export const StoredSnooze = z.object({
  kind: z.enum(['cluster', 'cause', 'node']),
  /** The cluster's name, the node's name, or a leak's id or `snoozeNameOf`. */
  name: z.string(),
  fromMs: z.number(),
  untilMs: z.number(),
  userId: z.string(),
  reason: z.string().optional(),
});

export type Snooze = z.infer<typeof StoredSnooze>;
export type SnoozeTarget = Pick<Snooze, 'kind' | 'name'>;

interface Trouble {
  readonly node: string | null;
  readonly severity: Severity;
  readonly leaks: readonly Leak[];
}

/** The one rule, for leaks, pressure and webhooks alike. What is critical is never snoozed. */
export function isSnoozed(snoozes: readonly Snooze[], { node, severity, leaks }: Trouble): boolean {
  const covers = ({ kind, name }: Snooze): boolean =>
    kind === 'cluster' ||
    (kind === 'node'
      ? name === node
      : leaks.some((leak) => [leak.id, snoozeNameOf(leak)].includes(name)));
  return severity !== 'critical' && snoozes.some(covers);
}

/** One that was set while the clock was ahead runs for its length from now. */
export function activeSnoozes(snoozes: readonly Snooze[] | null, nowMs: number): Snooze[] {
  return (snoozes ?? [])
    .map((snooze) =>
      isFromTheFuture(snooze.fromMs, nowMs)
        ? { ...snooze, fromMs: nowMs, untilMs: nowMs + snooze.untilMs - snooze.fromMs }
        : snooze,
    )
    .filter(({ untilMs }) => untilMs > nowMs);
}
