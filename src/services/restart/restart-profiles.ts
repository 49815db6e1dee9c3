import type { RawSnapshot } from '../../model/snapshot.ts';
import { toSavedProfile } from '../nodes/saved-profiles.ts';
import type { SavedProfile, Tables } from '../ports/tables.ts';

/** The profiles from just before a restart, which destroys what they show. */
export class RestartProfiles {
  readonly #tables: Tables;

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  async save(cluster: string, node: string, raw: RawSnapshot, atMs: number): Promise<void> {
    const saved = toSavedProfile(raw, atMs);
    if (saved) await this.#tables.restartProfiles.set(`${cluster}/${node}`, saved);
  }

  latest(cluster: string, node: string): Promise<SavedProfile | null> {
    return this.#tables.restartProfiles.get(`${cluster}/${node}`);
  }
}
