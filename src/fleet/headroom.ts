import type { KubeletConfig } from '../cluster/kubelet-config.ts';
import type { Reading } from '../cluster/reading.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { DAY_MS } from '../units.ts';

const GOOD_FOR_MS = 2 * DAY_MS;

/** A node's free memory at its last whole check. Metrics lack it, and a forecast needs it. */
export interface Headroom {
  readonly atMs: number;
  /** What was available, plus what the kubelet held. */
  readonly forKubeletBytes: number;
  readonly config: KubeletConfig | null;
}

export function toHeadroom({ reading, memory, config }: Snapshot): Headroom | null {
  const availableBytes = memory?.availableBytes ?? null;
  if (reading === null || availableBytes === null) return null;
  return { atMs: reading.atMs, forKubeletBytes: availableBytes + reading.rssBytes, config };
}

/** The node's memory now, if all but the kubelet use what they did then. */
export function assumedMemory(headroom: Headroom | null, reading: Reading): Partial<Snapshot> {
  if (headroom === null || reading.atMs - headroom.atMs > GOOD_FOR_MS) return {};
  const availableBytes = Math.max(0, headroom.forKubeletBytes - reading.rssBytes);
  const memory = { availableBytes, workingSetBytes: null, pods: [], system: [] };
  return { memory, config: headroom.config };
}
