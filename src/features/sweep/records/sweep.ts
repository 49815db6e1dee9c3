import { z } from 'zod';
import { DAY_MS } from '../../../core/node/units.ts';
import {
  NumberOrNull,
  StoredProblem,
  StoredSeverity,
  StoredVerdict,
  TextOrNull,
} from '../../../platform/store/common-schemas.ts';
import type { RecordKind } from '../../../platform/store/kind.ts';
import { readTitled, writeTitled } from '../../nodes/index.ts';
import type { SweepSummary } from '../rules/sweep-summary.ts';

const StoredSweep = z.object({
  triedAtMs: z.number(),
  durationMs: z.number(),
  problem: StoredProblem.nullable(),
  measuredAtMs: NumberOrNull,
  counts: z.record(StoredVerdict, z.number()),
  problems: z.record(z.string(), z.number()).optional(),
  otherLeaks: z.record(z.string(), z.number()).optional(),
  affected: z
    .array(
      z.object({ name: z.string(), version: z.string(), upgradeTo: z.string(), nodes: z.number() }),
    )
    .optional(),
  unhealthy: z.array(
    z.object({
      node: z.string(),
      verdict: StoredVerdict,
      severity: StoredSeverity,
      rssBytes: NumberOrNull,
      evictionAtMs: NumberOrNull,
      leakId: TextOrNull,
      leakedBytes: NumberOrNull,
    }),
  ),
  recentLeaks: z.array(
    z.object({
      id: z.string(),
      title: z.string(),
      versions: z.array(TextOrNull),
      seenAtMs: z.number(),
    }),
  ),
});

export function sweepKind(): RecordKind<SweepSummary, z.infer<typeof StoredSweep>> {
  return {
    name: 'sweep',
    schema: StoredSweep,
    ttlMs: 30 * DAY_MS,
    read: (sweep) => ({ ...sweep, recentLeaks: sweep.recentLeaks.map(readTitled) }),
    write: (sweep) => ({
      ...sweep,
      recentLeaks: sweep.recentLeaks.map((leak) => writeTitled(leak)),
    }),
  };
}
