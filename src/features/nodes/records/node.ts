import * as z from 'zod';
import { isReading } from '../../../core/node/reading.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { type RecordKind, wholeItems } from '../../../platform/store/kind.ts';
import { type NodeHistory, NodeHistorySchema } from '../rules/node-history.ts';
import { type TrackedNode, TrackedNodeSchema } from '../rules/tracked-node.ts';
import { readAccounts, StoredAccounts, writeAccounts } from './packed-accounts.ts';
import { pack, StoredReading, unpack } from './packed-reading.ts';

const StoredNodeReading = z.object({ reading: StoredReading, pressure: z.boolean().nullable() });

const StoredNode = TrackedNodeSchema.extend({
  judged: StoredNodeReading.nullable(),
  pending: z.array(StoredReading),
  profiled: StoredNodeReading.nullable(),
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

const StoredHistory = NodeHistorySchema.extend({
  readings: z.array(StoredReading),
  accounts: StoredAccounts,
});

export const NODE_HISTORY: RecordKind<NodeHistory, z.infer<typeof StoredHistory>> = {
  name: 'node',
  schema: StoredHistory,
  ttlMs: 30 * DAY_MS,
  read: (history) => ({
    ...history,
    readings: history.readings.map(unpack),
    accounts: readAccounts(history.accounts),
  }),
  write: (history) => ({
    ...history,
    readings: history.readings.filter(isReading).map(pack),
    accounts: writeAccounts(history.accounts),
  }),
};
