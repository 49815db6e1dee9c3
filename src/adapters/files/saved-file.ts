import { stat } from 'node:fs/promises';
import type { Profile, ProfileName } from '../../model/profile.ts';
import { type Parts, identifyPart } from './snapshot-part.ts';
import { readUserFile, within } from './user-file.ts';

type LoadProfile = () => Promise<Profile | null>;

/** A decoded profile takes megabytes, so it is let go, and read again when its turn comes. */
export type SavedParts = Omit<Parts, ProfileName> & Partial<Record<ProfileName, LoadProfile>>;

export interface SavedFile {
  readonly path: string;
  readonly parts: SavedParts;
}

export async function readSavedFile(path: string): Promise<SavedFile> {
  const bytes = await readUserFile(path);
  const { heap, goroutine, ...parts } = partsOf(path, bytes);
  if (!heap && !goroutine) return { path, parts };
  const name = heap ? 'heap' : 'goroutine';
  // A pipe can be read only once.
  const isFile = (await stat(path).catch(() => null))?.isFile();
  return { path, parts: { ...parts, [name]: loader(path, name, isFile ? null : bytes) } };
}

function loader(path: string, name: ProfileName, kept: Uint8Array | null): LoadProfile {
  return async () => partsOf(path, kept ?? (await readUserFile(path)))[name] ?? null;
}

function partsOf(path: string, bytes: Uint8Array): Parts {
  return within(path, () => identifyPart(bytes));
}
