import type { Snapshot } from '../../src/core/node/snapshot.ts';
import { listSnapshots } from '../../src/features/analyze/files/snapshot-files.ts';

/** Saved snapshots with every profile in memory, for a short series. */
export async function readSnapshots(...paths: string[]): Promise<Snapshot[]> {
  const snapshots: Snapshot[] = [];
  for (const { loadProfiles, ...rest } of await listSnapshots(...paths)) {
    snapshots.push({ ...rest, ...(await loadProfiles()) });
  }
  return snapshots;
}
