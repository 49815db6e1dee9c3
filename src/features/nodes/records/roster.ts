import { z } from 'zod';
import { CaseSchema } from '../../../core/node/case.ts';
import { NodeBriefSchema } from '../../../core/node/report.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { NumberOrNull } from '../../../platform/store/common-schemas.ts';
import { type RecordKind, wholeItems } from '../../../platform/store/kind.ts';
import type { TrackedNode } from '../rules/tracked-node.ts';
import { pack, StoredReading, unpack } from './packed-reading.ts';

const StoredNodeReading = z.object({ reading: StoredReading, pressure: z.boolean().nullable() });

const StoredNode = z.object({
  uid: z.string(),
  revision: z.number(),
  brief: NodeBriefSchema,
  cases: z.array(CaseSchema),
  contact: z.enum(['answered', 'silent', 'in-transit']),
  triedAtMs: z.number(),
  judged: StoredNodeReading.nullable(),
  pending: z.array(StoredReading),
  profiled: StoredNodeReading.nullable(),
  backfilled: z.boolean(),
  surveyedAtMs: NumberOrNull,
});

/** One of the shards that a cluster's nodes are spread over. */
export const ROSTER_SHARD: RecordKind<readonly TrackedNode[], z.infer<typeof StoredNode>[]> = {
  name: 'roster',
  schema: z.array(StoredNode),
  ttlMs: 30 * DAY_MS,
  read: (nodes) =>
    nodes.map(({ judged, pending, profiled, ...node }) => ({
      ...node,
      judged: judged && { ...judged, reading: unpack(judged.reading) },
      pending: pending.map(unpack),
      profiled: profiled && { ...profiled, reading: unpack(profiled.reading) },
    })),
  write: (nodes) =>
    nodes.map(({ judged, pending, profiled, ...node }) => ({
      ...node,
      judged: judged && { ...judged, reading: pack(judged.reading) },
      pending: pending.map(pack),
      profiled: profiled && { ...profiled, reading: pack(profiled.reading) },
    })),
  replacement: wholeItems(StoredNode),
};
