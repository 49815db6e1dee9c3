import { z } from 'zod';
import type { Siblings } from '../../../core/diagnosis/node/siblings.ts';
import type { Peers } from '../../../core/diagnosis/peers.ts';
import { CulpritSchema, SignalSchema, SymptomSchema } from '../../../core/node/symptom.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { NumberOrNull, TextOrNull } from '../../../platform/store/common-schemas.ts';
import { recordKind } from '../../../platform/store/kind.ts';

const StoredSharedLeak = z.object({
  version: TextOrNull,
  pool: TextOrNull,
  flatPools: z.array(z.string()),
  signal: SignalSchema,
  pace: z.object({ per: z.enum(['days', 'syncs']), amount: z.number() }),
  usualShare: z.number(),
  rssAmount: z.number(),
  nodes: z.number(),
  perDay: z.number(),
  isWidespread: z.boolean(),
  freeVersions: z.array(z.string()),
  proof: z.object({ symptom: SymptomSchema, culprit: CulpritSchema, nodes: z.number() }).nullable(),
});

const StoredPeers = z
  .object({
    sample: z.array(
      z.object({ name: z.string(), load: z.number(), values: z.record(z.string(), NumberOrNull) }),
    ),
    leaks: z.array(StoredSharedLeak).optional(),
  })
  .nullable();

export const PEERS = recordKind<Peers | null>('peers', StoredPeers, { ttlMs: DAY_MS });

const StoredSiblings = z.record(z.string(), StoredPeers.unwrap());

export const SIBLINGS = recordKind<Siblings>('siblings', StoredSiblings, { ttlMs: DAY_MS });
