import type { RawSnapshot } from '../cluster/snapshot.ts';
import type { NodeInfo } from '../cluster/node.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { Records } from '../store/records.ts';
import type { Store } from '../store/store.ts';
import { DAY_MS, MIB } from '../units.ts';

export interface SavedProfile {
  readonly atMs: number;
  readonly heap: Uint8Array | null;
  readonly goroutine: Uint8Array | null;
}

interface Stored {
  readonly atMs: number;
  readonly heap: string | null;
  readonly goroutine: string | null;
}

export const PROFILES_KEPT_MS = 7 * DAY_MS;
const MAX_PROFILE_BYTES = 8 * MIB;

/** A node's raw profiles from the last sweep that found it leaking, or from before its last restart. */
export class SavedProfiles {
  readonly #records: Records<Stored>;

  constructor(store: Store, occasion: 'leak' | 'restart' = 'leak') {
    this.#records = new Records(store, `${occasion}-profiles`, PROFILES_KEPT_MS);
  }

  async save(cluster: Cluster, node: NodeInfo, raw: RawSnapshot, atMs = Date.now()): Promise<void> {
    const encode = (bytes?: Uint8Array): string | null =>
      bytes && bytes.length <= MAX_PROFILE_BYTES ? Buffer.from(bytes).toString('base64') : null;
    const stored = { atMs, heap: encode(raw.heap), goroutine: encode(raw.goroutine) };
    if (stored.heap === null && stored.goroutine === null) return;
    await this.#records.set(`${cluster.name}/${node.name}`, stored);
  }

  async latest(clusterName: string, nodeName: string): Promise<SavedProfile | null> {
    const stored = await this.#records.get(`${clusterName}/${nodeName}`);
    const decode = (text: string | null): Uint8Array | null =>
      text === null ? null : Buffer.from(text, 'base64');
    return stored && { ...stored, heap: decode(stored.heap), goroutine: decode(stored.goroutine) };
  }
}
