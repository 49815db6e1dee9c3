import type { RawSnapshot } from '../../model/snapshot.ts';
import type { SavedProfile, Tables } from '../ports/tables.ts';
import { toSavedProfile } from './saved-profiles.ts';

/** The profiles that proved a leak, for when its kubelet no longer serves any. */
export class LeakProfiles {
  readonly #tables: Tables;

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  async save(cluster: string, node: string, raw: RawSnapshot, atMs: number): Promise<void> {
    const saved = toSavedProfile(raw, atMs);
    if (saved) await this.#tables.leakProfiles.set(`${cluster}/${node}`, saved);
  }

  latest(cluster: string, node: string): Promise<SavedProfile | null> {
    return this.#tables.leakProfiles.get(`${cluster}/${node}`);
  }
}
