import type { RawSnapshot } from '../../core/node/snapshot.ts';
import { type SavedProfile, toSavedProfile } from '../nodes/index.ts';
import type { RestartTables } from './records/tables.ts';
import type { Restart } from './rules/restart.ts';

/** For each cluster. That is two full rollouts, and about 20 MiB. */
const MAX_KEPT = 100;

/** The profiles from just before each restart, which destroys what they show. */
export class RestartProfiles {
  readonly #tables: RestartTables;

  constructor(tables: RestartTables) {
    this.#tables = tables;
  }

  async save(
    cluster: string,
    { node, id }: Pick<Restart, 'node' | 'id'>,
    raw: RawSnapshot,
    atMs: number,
  ): Promise<void> {
    const saved = toSavedProfile(raw, atMs);
    if (!saved) return;
    const { restartProfiles, restartProfileKeys } = this.#tables;
    const key = keyFor(cluster, node, id);
    const dropped = await restartProfileKeys.update(cluster, (known) => {
      const keys = [...new Set(known).add(key)];
      return { value: keys.slice(-MAX_KEPT), result: keys.slice(0, -MAX_KEPT) };
    });
    await Promise.all(dropped.map((each) => restartProfiles.delete(each)));
    await restartProfiles.set(key, saved);
  }

  before(cluster: string, node: string, id: string | null): Promise<SavedProfile | null> {
    return this.#tables.restartProfiles.get(keyFor(cluster, node, id));
  }
}

/** `id` is the restart's, where the button names one. */
function keyFor(cluster: string, node: string, id: string | null): string {
  return id === null ? `${cluster}/${node}` : `${cluster}/${node}/${id}`;
}
