import type { RawSnapshot } from '../../core/node/snapshot.ts';
import { MIB } from '../../core/node/units.ts';
import type { SavedProfile } from './records/profiles.ts';

const MAX_PROFILE_BYTES = 8 * MIB;

/** The raw profiles of a snapshot, as they are kept. Null if it has none of a size to keep. */
export function toSavedProfile(raw: RawSnapshot, atMs: number): SavedProfile | null {
  const ifSmall = (bytes?: Uint8Array): Uint8Array | null =>
    bytes && bytes.length <= MAX_PROFILE_BYTES ? bytes : null;
  const saved = { atMs, heap: ifSmall(raw.heap), goroutine: ifSmall(raw.goroutine) };
  return saved.heap || saved.goroutine ? saved : null;
}
