import type { FileNote } from '../../core/node/file-note.ts';
import type { Reading } from '../../core/node/reading.ts';
import type { Snapshot } from '../../core/node/snapshot.ts';

/** A snapshot whose profiles are still on disk: a day's would not fit in memory together. */
export interface SavedSnapshot extends Omit<Snapshot, 'heap' | 'goroutines'> {
  readonly loadProfiles: () => Promise<Pick<Snapshot, 'heap' | 'goroutines'>>;
  /** Whose it is; null if its files do not tell. */
  readonly program: string | null;
  /** It tells only of the node, so it continues no process's series. */
  readonly isOfNode: boolean;
  /** The readings before its own, from a table. */
  readonly history: readonly Reading[];
  readonly files: readonly string[];
  readonly notes: readonly FileNote[];
}
