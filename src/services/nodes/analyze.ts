import type { Catalogue } from '../../diagnosis/catalogue.ts';
import { ProblemError } from '../../model/problem.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { SavedSnapshot } from '../ports/files.ts';
import { type Assessment, assess } from './assess.ts';
import { memoryRepository } from './memory-repository.ts';
import { savedProbe } from './probes.ts';

/**
 * Judges the newest of one node's snapshots, which come oldest first. The others are assessed before
 * it, in turn, as checks at those times would have been.
 */
export async function analyzeSeries(
  snapshots: readonly (Snapshot | SavedSnapshot)[],
  catalogue: Catalogue,
): Promise<Assessment> {
  const names = [...new Set(snapshots.flatMap(({ nodeName }) => nodeName ?? []))];
  if (names.length > 1) {
    throw new ProblemError({
      code: 'mixed-nodes',
      cause: `The snapshots are of different nodes, such as \`${names[0]}\` and \`${names[1]}\`.`,
      next: "Analyze one node's snapshots at a time.",
    });
  }
  const parts = { catalogue, repository: memoryRepository() };
  let newest: Assessment | undefined;
  for (const snapshot of snapshots) {
    // The name holds for the whole series, though only some snapshots may carry it.
    const named = { ...(await loaded(snapshot)), nodeName: names[0] ?? null };
    newest = await assess(parts, savedProbe('kubelet', named));
  }
  if (newest) return newest;
  const next = 'Give a profile, a snapshot folder, or a folder of snapshots.';
  throw new ProblemError({ code: 'no-snapshots', cause: 'No file was given.', next });
}

async function loaded(snapshot: Snapshot | SavedSnapshot): Promise<Snapshot> {
  if (!('loadProfiles' in snapshot)) return snapshot;
  const { loadProfiles, ...rest } = snapshot;
  return { ...rest, ...(await loadProfiles()) };
}
