import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import type { FileNote } from '../../core/node/file-note.ts';
import type { Profile } from '../../core/node/profile.ts';
import type { Reading } from '../../core/node/reading.ts';
import type { RawSnapshot, Snapshot } from '../../core/node/snapshot.ts';

/** The user's files. Every failure is a `ProblemError` that names the path. */
export interface Files {
  /** The built-in catalogue, with the entries of this file if there is one. */
  readonly loadCatalogue: (path: string | null) => Promise<Catalogue>;
  readProfile(path: string): Promise<Profile>;
  /** Oldest first. */
  listSnapshots(...paths: string[]): Promise<SavedSnapshot[]>;
  /** Returns the new folder. */
  saveSnapshot(dir: string, atMs: number, raw: RawSnapshot): Promise<string>;
  /** Returns the paths. */
  writeReport(dir: string, files: readonly NamedBytes[]): Promise<string[]>;
}

/** A snapshot whose profiles are still on disk: a day's would not fit in memory together. */
export interface SavedSnapshot extends Omit<Snapshot, 'heap' | 'goroutines'> {
  readonly loadProfiles: () => Promise<Pick<Snapshot, 'heap' | 'goroutines'>>;
  /** Whose it is; null if its files do not tell. */
  readonly program: string | null;
  /** The readings before its own, from a table. */
  readonly history: readonly Reading[];
  readonly files: readonly string[];
  readonly notes: readonly FileNote[];
}

export interface NamedBytes {
  readonly name: string;
  readonly bytes: Uint8Array;
}
