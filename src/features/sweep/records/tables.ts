import type { TablesOf } from '../../../platform/store/record-table.ts';
import { OPEN_SHARDS, SHARD } from './shards.ts';
import { sweepKind } from './sweep.ts';

export const SWEEP_RECORDS = {
  sweeps: sweepKind(),
  /** By cluster: the shards of its sweep that nobody has read yet. */
  openShards: OPEN_SHARDS,
  shards: SHARD,
};

export type SweepTables = TablesOf<typeof SWEEP_RECORDS>;
