import { z } from 'zod';
import type { Siblings } from '../../../core/diagnosis/node/siblings.ts';
import type { Peers } from '../../../core/diagnosis/peers.ts';
import type { SweepSummary } from '../rules/sweep-summary.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import type { Wording } from '../../nodes/wording.ts';
import {
  FIRST_VERSION,
  NumberOrNull,
  StoredProblem,
  StoredSeverity,
  StoredVerdict,
  TextOrNull,
  UNCHANGED,
} from '../../../platform/store/common-schemas.ts';
import type { RecordKind } from '../../../platform/store/kind.ts';
import { StoredCulprit, StoredSignal, SymptomFacts, readTitled, writeTitled } from '../../nodes/records/verdict.ts';

const StoredSharedLeak = z.object({
  version: TextOrNull,
  pool: TextOrNull,
  flatPools: z.array(z.string()),
  signal: StoredSignal,
  pace: z.object({ per: z.enum(['days', 'syncs']), amount: z.number() }),
  usualShare: z.number(),
  rssAmount: z.number(),
  nodes: z.number(),
  perDay: z.number(),
  isWidespread: z.boolean(),
  freeVersions: z.array(z.string()),
  proof: z.object({ symptom: SymptomFacts, culprit: StoredCulprit, nodes: z.number() }).nullable(),
});

const StoredPeers = z
  .object({
    sample: z.array(
      z.object({ name: z.string(), load: z.number(), values: z.record(z.string(), NumberOrNull) }),
    ),
    leaks: z.array(StoredSharedLeak).optional(),
  })
  .nullable();

export const PEERS: RecordKind<Peers | null, z.infer<typeof StoredPeers>> = {
  name: 'peers',
  ...FIRST_VERSION,
  schema: StoredPeers,
  ttlMs: DAY_MS,
  ...UNCHANGED,
};

const StoredSiblings = z.record(z.string(), StoredPeers.unwrap());

export const SIBLINGS: RecordKind<Siblings, z.infer<typeof StoredSiblings>> = {
  name: 'siblings',
  ...FIRST_VERSION,
  schema: StoredSiblings,
  ttlMs: DAY_MS,
  ...UNCHANGED,
};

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

export function sweepKind(wording: Wording): RecordKind<SweepSummary, z.infer<typeof StoredSweep>> {
  return {
    name: 'sweep',
    ...FIRST_VERSION,
    schema: StoredSweep,
    ttlMs: 30 * DAY_MS,
    read: (sweep) => ({ ...sweep, recentLeaks: sweep.recentLeaks.map(readTitled) }),
    write: (sweep) => ({
      ...sweep,
      recentLeaks: sweep.recentLeaks.map((leak) => writeTitled(leak, wording)),
    }),
  };
}
