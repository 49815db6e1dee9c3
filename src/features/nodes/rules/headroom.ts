import * as z from 'zod';
import { KubeletConfigSchema } from '../../../core/node/kubelet-config.ts';
import type { Snapshot } from '../../../core/node/snapshot.ts';
import { DAY_MS } from '../../../core/node/units.ts';

const GOOD_FOR_MS = 2 * DAY_MS;

/** A node's free memory when it was last measured. Metrics lack it, and a forecast needs it. */
export const HeadroomSchema = z.object({
  atMs: z.number(),
  /** What was available, plus what the process that was judged held. */
  bytes: z.number(),
  config: KubeletConfigSchema.nullable(),
});
export type Headroom = Readonly<z.infer<typeof HeadroomSchema>>;

export function toHeadroom(
  { reading, memory, config }: Snapshot,
  before: Headroom | null,
): Headroom | null {
  const availableBytes = memory?.availableBytes ?? null;
  if (reading === null || availableBytes === null) return before;
  // Only a close look reads the configuration.
  return {
    atMs: reading.atMs,
    bytes: availableBytes + reading.rssBytes,
    config: config ?? before?.config ?? null,
  };
}

/** Fills in a node's memory, if it was not measured, as though all else used what it did before. */
export function withAssumedMemory(snapshot: Snapshot, headroom: Headroom | null): Snapshot {
  const { reading } = snapshot;
  if (!reading || !headroom) return snapshot;
  if (snapshot.memory) return { ...snapshot, config: snapshot.config ?? headroom.config };
  const memoryAgeMs = Math.max(0, reading.atMs - headroom.atMs);
  if (memoryAgeMs > GOOD_FOR_MS) return snapshot;
  const availableBytes = Math.max(0, headroom.bytes - reading.rssBytes);
  const memory = { availableBytes, workingSetBytes: null, pods: [], system: [] };
  return { ...snapshot, memory, memoryAgeMs, config: snapshot.config ?? headroom.config };
}
