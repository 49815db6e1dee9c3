import { sumBy } from 'es-toolkit/math';
import type { Profile, ProfileName } from '../../../core/node/profile.ts';
import type { Parts } from '../readers/parts.ts';
import { readParts } from '../readers/read-parts.ts';
import { within } from '../../../platform/files/user-file.ts';

type LoadProfile = () => Promise<Profile | null>;

/** A profile with fewer samples than this is not worth reading twice, unless it outweighs its file. */
const FEW_SAMPLES = 200;
const BYTES_PER_FRAME = 32;

/** A file on disk, in an archive or from a chat. */
export interface FileSource {
  readonly path: string;
  /** It may be called more than once. */
  readonly read: () => Promise<Uint8Array>;
}

/** A decoded profile takes megabytes, so it is let go, and read again when its turn comes. */
export type SavedParts = Omit<Parts, ProfileName> & Partial<Record<ProfileName, LoadProfile>>;

/** What one file holds of one process. */
export interface SavedFile {
  readonly path: string;
  readonly parts: SavedParts;
}

/** `bytes` are the source's, which the caller has read already. */
export function readSavedFiles(source: FileSource, bytes: Uint8Array): SavedFile[] {
  const { path } = source;
  const all = within(path, () => readParts(bytes));
  return all.map(({ heap, goroutine, history, ...read }) => {
    // A string that was cut from a text keeps the whole text in memory, and its copy does not.
    const parts = { ...structuredClone(read), history };
    const profile = heap ?? goroutine;
    if (!profile) return { path, parts };
    const name = heap ? 'heap' : 'goroutine';
    const isKept = all.length > 1 || isSmall(profile, bytes.length);
    const load = isKept ? kept(structuredClone(profile)) : readAgain(source, name);
    return { path, parts: { ...parts, [name]: load } };
  });
}

function isSmall({ samples }: Profile, fileBytes: number): boolean {
  if (samples.length >= FEW_SAMPLES) return false;
  const names = samples.flatMap(({ stack }) => stack);
  return sumBy(names, (name) => BYTES_PER_FRAME + name.length) < fileBytes;
}

function kept(profile: Profile): LoadProfile {
  return () => Promise.resolve(profile);
}

function readAgain({ path, read }: FileSource, name: ProfileName): LoadProfile {
  return async () => {
    const bytes = await read();
    return within(path, () => readParts(bytes))[0]?.[name] ?? null;
  };
}
