import * as z from 'zod';
import type { RawSnapshot } from '../../../core/node/snapshot.ts';
import { DAY_MS, MIB } from '../../../core/node/units.ts';
import { TextOrNull } from '../../../platform/store/common-schemas.ts';
import type { RecordKind } from '../../../platform/store/kind.ts';

export const PROFILES_KEPT_MS = 7 * DAY_MS;

export interface SavedProfile {
  readonly atMs: number;
  readonly heap: Uint8Array | null;
  readonly goroutine: Uint8Array | null;
}

/** The profiles are in base64. */
const StoredProfiles = z.object({ atMs: z.number(), heap: TextOrNull, goroutine: TextOrNull });

export function profilesKind(
  name: string,
): RecordKind<SavedProfile, z.infer<typeof StoredProfiles>> {
  const decode = (text: string | null): Uint8Array | null =>
    text === null ? null : Buffer.from(text, 'base64');
  const encode = (bytes: Uint8Array | null): string | null =>
    bytes && Buffer.from(bytes).toString('base64');
  return {
    name,
    schema: StoredProfiles,
    ttlMs: PROFILES_KEPT_MS,
    read: ({ atMs, heap, goroutine }) => ({
      atMs,
      heap: decode(heap),
      goroutine: decode(goroutine),
    }),
    write: ({ atMs, heap, goroutine }) => ({
      atMs,
      heap: encode(heap),
      goroutine: encode(goroutine),
    }),
  };
}

const MAX_PROFILE_BYTES = 8 * MIB;

/** The raw profiles of a snapshot, as they are kept. Null if it has none of a size to keep. */
export function toSavedProfile(raw: RawSnapshot, atMs: number): SavedProfile | null {
  const ifSmall = (bytes?: Uint8Array): Uint8Array | null =>
    bytes && bytes.length <= MAX_PROFILE_BYTES ? bytes : null;
  const saved = { atMs, heap: ifSmall(raw.heap), goroutine: ifSmall(raw.goroutine) };
  return saved.heap || saved.goroutine ? saved : null;
}

/** An entry in the index of the profiles that are kept for leaks. */
export const KeptProfileSchema = z.object({
  cluster: z.string(),
  node: z.string(),
  cause: z.string(),
  bytes: z.number(),
});
export type KeptProfile = Readonly<z.infer<typeof KeptProfileSchema>>;
