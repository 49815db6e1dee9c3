import * as z from 'zod';
import { HostMemorySchema } from '../../../core/node/host-memory.ts';
import type { Snapshot } from '../../../core/node/snapshot.ts';
import { HOUR_MS } from '../../../core/node/units.ts';

/** What a look inside a node found. */
export const InspectionSchema = z.object({ atMs: z.number(), host: HostMemorySchema });
export type Inspection = Readonly<z.infer<typeof InspectionSchema>>;

/** After this long, someone may well have dealt with what it found. */
const RECENT_MS = HOUR_MS;

/** Adds what an inspection found, if it is recent and the node cannot have been rebooted since. */
export function withInspection(snapshot: Snapshot, inspection: Inspection | undefined): Snapshot {
  const { observedAtMs, reading, memory } = snapshot;
  if (!inspection || observedAtMs === null) return snapshot;
  const { atMs, host } = inspection;
  if (Math.abs(observedAtMs - atMs) > RECENT_MS || (reading?.processStartMs ?? 0) > atMs)
    return snapshot;
  // Memory may have been freed since. The kubelet would see that, though not what the kernel holds.
  const freeNowBytes = (memory?.availableBytes ?? 0) - (host.kernelBytes ?? 0);
  const availableBytes = memory ? Math.max(host.availableBytes ?? 0, freeNowBytes) : undefined;
  return { ...snapshot, host: { ...host, availableBytes, ...snapshot.host } };
}
