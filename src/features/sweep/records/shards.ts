import { z } from 'zod';
import type { NodeAddress } from '../../../core/node/node.ts';
import type { Attempt } from '../../../core/node/problem.ts';
import type { Reading } from '../../../core/node/reading.ts';
import { HOUR_MS } from '../../../core/node/units.ts';
import { StoredProblem, TextOrNull, UNCHANGED } from '../../../platform/store/common-schemas.ts';
import type { RecordKind, Written } from '../../../platform/store/kind.ts';
import { pack, StoredReading, unpack } from '../../nodes/index.ts';

export interface OpenShards {
  readonly sweepId: string;
  readonly indexes: readonly number[];
}

/** Some nodes of one sweep, and once they are read, what each answered. */
export interface Shard {
  readonly nodes: readonly NodeAddress[];
  readonly reads: readonly (Attempt<Reading> | null)[] | null;
}

// These last for one sweep. Their lifetime only clears up after one that died.

const StoredOpenShards = z.object({ sweepId: z.string(), indexes: z.array(z.number()) });

export const OPEN_SHARDS: RecordKind<OpenShards, z.infer<typeof StoredOpenShards>> = {
  name: 'open-shards',
  schema: StoredOpenShards,
  ttlMs: HOUR_MS,
  ...UNCHANGED,
};

const StoredRead = z.union([
  z.object({
    reading: StoredReading,
    streams: z
      .object({ kind: z.enum(['attach', 'exec', 'log', 'port-forward']), count: z.number() })
      .optional(),
  }),
  z.object({ problem: StoredProblem }),
]);
type StoredRead = z.infer<typeof StoredRead>;

const StoredShard = z.object({
  nodes: z.array(z.object({ name: z.string(), endpoint: TextOrNull })),
  reads: z.array(StoredRead.nullable()).nullable(),
});

export const SHARD: RecordKind<Shard, z.infer<typeof StoredShard>> = {
  name: 'shard',
  schema: StoredShard,
  ttlMs: HOUR_MS,
  read: (shard) => ({ ...shard, reads: shard.reads?.map((each) => each && readOne(each)) ?? null }),
  write: (shard) => ({
    ...shard,
    reads: shard.reads?.map((each) => each && writeOne(each)) ?? null,
  }),
};

function readOne(stored: StoredRead): Attempt<Reading> {
  if ('problem' in stored) return { ok: false, problem: stored.problem };
  return { ok: true, value: { ...unpack(stored.reading), streams: stored.streams } };
}

function writeOne(read: Attempt<Reading>): Written<StoredRead> {
  return read.ok
    ? { reading: pack(read.value), streams: read.value.streams }
    : { problem: read.problem };
}
