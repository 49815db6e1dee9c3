import { z } from 'zod';
import type { Siblings } from '../../../core/diagnosis/node/siblings.ts';
import type { Peers } from '../../../core/diagnosis/peers.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { NumberOrNull, TextOrNull, UNCHANGED } from '../../../platform/store/common-schemas.ts';
import type { RecordKind } from '../../../platform/store/kind.ts';
import { StoredCulprit, StoredSignal, StoredSymptom } from './report.ts';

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
  proof: z.object({ symptom: StoredSymptom, culprit: StoredCulprit, nodes: z.number() }).nullable(),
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
  schema: StoredPeers,
  ttlMs: DAY_MS,
  ...UNCHANGED,
};

const StoredSiblings = z.record(z.string(), StoredPeers.unwrap());

export const SIBLINGS: RecordKind<Siblings, z.infer<typeof StoredSiblings>> = {
  name: 'siblings',
  schema: StoredSiblings,
  ttlMs: DAY_MS,
  ...UNCHANGED,
};
