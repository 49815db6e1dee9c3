import { groupBy } from '../../core/node/group-by.ts';
import type { RawSnapshot } from '../../core/node/snapshot.ts';
import { MIB } from '../../core/node/units.ts';
import { type KeptProfile, type SavedProfile, toSavedProfile } from './records/profiles.ts';
import type { NodeTables } from './records/tables.ts';

/** In each cluster. More nodes with the same leak would show nothing new. */
const MAX_PER_CAUSE = 3;
/** For all clusters together, as the kubelets sent them. Stored, they take a third more. */
const MAX_BYTES = 24 * MIB;
const INDEX_ID = 'all';

type Owner = Omit<KeptProfile, 'bytes'>;

/** The newest profiles that proved each leak, for when a kubelet no longer serves any. */
export class LeakProfiles {
  readonly #tables: NodeTables;

  constructor(tables: NodeTables) {
    this.#tables = tables;
  }

  async save(owner: Owner, raw: RawSnapshot, atMs: number): Promise<void> {
    const saved = toSavedProfile(raw, atMs);
    if (!saved) return;
    const { leakProfileIndex, leakProfiles } = this.#tables;
    const added = { ...owner, bytes: (saved.heap?.length ?? 0) + (saved.goroutine?.length ?? 0) };
    // The index comes first, so that a profile is never stored without being counted.
    const dropped = await leakProfileIndex.update(INDEX_ID, (index) => {
      const all = [...(index ?? []).filter((each) => idOf(each) !== idOf(added)), added];
      const kept = withinBudget(all);
      return { value: kept, result: all.filter((each) => !kept.includes(each)) };
    });
    for (const each of dropped) await leakProfiles.delete(idOf(each));
    if (!dropped.includes(added)) await leakProfiles.set(idOf(added), saved);
  }

  latest(cluster: string, node: string): Promise<SavedProfile | null> {
    return this.#tables.leakProfiles.get(idOf({ cluster, node }));
  }
}

/** Drops the oldest profile of the cause that has the most, until the rest fit. */
function withinBudget(profiles: readonly KeptProfile[]): readonly KeptProfile[] {
  const byCause = groupBy(profiles, ({ cluster, cause }) => `${cluster}/${cause}`);
  const [largest = []] = [...byCause.values()].sort((a, b) => b.length - a.length);
  const bytes = profiles.reduce((sum, each) => sum + each.bytes, 0);
  if (largest.length <= MAX_PER_CAUSE && bytes <= MAX_BYTES) return profiles;
  return withinBudget(profiles.filter((each) => each !== largest[0]));
}

function idOf({ cluster, node }: Pick<Owner, 'cluster' | 'node'>): string {
  return `${cluster}/${node}`;
}
