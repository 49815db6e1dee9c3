import * as z from 'zod';
import { SymptomSchema } from '../../../core/node/symptom.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { unlessFuture } from '../../../core/time/clock-jump.ts';
import {
  NumberOrNull,
  StoredProblem,
  StoredSeverity,
  StoredVerdict,
  TextOrNull,
} from '../../../platform/store/common-schemas.ts';
import { recordKind, type Written } from '../../../platform/store/kind.ts';
import type { TablesOf } from '../../../platform/store/record-table.ts';
import type { Clock } from '../../../platform/system/clock.ts';

const NodesByLabel = z.record(z.string(), z.number());

/** How the sweeps of one cluster are going. */
const StoredSweep = z.object({
  /** When the last sweep ended, and how long it took, whether or not it succeeded. */
  triedAtMs: z.number(),
  durationMs: z.number(),
  /** Why it failed. The fields below are then those of the last one that did not. */
  problem: StoredProblem.nullable(),
  measuredAtMs: NumberOrNull,
  counts: z.record(StoredVerdict, z.number()),
  /** How many nodes have each problem, and a leak in each component but the kubelet. */
  problems: NodesByLabel,
  otherLeaks: NodesByLabel,
  /** How many nodes run each version with a known leak. */
  affected: z.array(
    z.object({ name: z.string(), version: z.string(), upgradeTo: z.string(), nodes: z.number() }),
  ),
  /** Every kubelet that is not healthy, worst first. */
  unhealthy: z.array(
    z.object({
      node: z.string(),
      verdict: StoredVerdict,
      severity: StoredSeverity,
      evictionAtMs: NumberOrNull,
      leakId: TextOrNull,
      leakedBytes: NumberOrNull,
    }),
  ),
  /** The leaks of the last week, which an upgrade may be curing. */
  recentLeaks: z.array(
    z.object({
      id: z.string(),
      symptom: SymptomSchema,
      versions: z.array(TextOrNull),
      seenAtMs: z.number(),
    }),
  ),
});

export type SweepSummary = Written<z.infer<typeof StoredSweep>>;

export const SWEEP = recordKind<SweepSummary>('sweep', StoredSweep, { ttlMs: 30 * DAY_MS });

export const SWEEP_RECORDS = { sweeps: SWEEP };

export type SweepTables = TablesOf<typeof SWEEP_RECORDS>;

/** A cluster's summary, in which a sweep that is dated in the future counts as none. */
export async function lastSweep(
  { sweeps }: SweepTables,
  cluster: string,
  clock: Clock,
): Promise<SweepSummary | null> {
  const summary = await sweeps.get(cluster);
  const nowMs = clock.nowMs();
  return (
    summary && {
      ...summary,
      triedAtMs: unlessFuture(summary.triedAtMs, nowMs) ?? 0,
      measuredAtMs: unlessFuture(summary.measuredAtMs, nowMs),
      recentLeaks: summary.recentLeaks.map((leak) => ({
        ...leak,
        seenAtMs: Math.min(leak.seenAtMs, nowMs),
      })),
    }
  );
}
