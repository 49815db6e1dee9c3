import type { Actor } from '../../model/actor.ts';
import { type AuditEntry, oldestFirst } from '../../model/audit-entry.ts';
import type { Access } from '../access/access.ts';
import { findCluster } from '../access/clusters.ts';
import { type Resolution, resolveNode } from '../nodes/resolve-node.ts';
import type { Cluster } from '../ports/cluster.ts';
import type { AuditLog } from '../ports/tables.ts';

/** More are read than a message shows, since it leaves some kinds out. */
const ENTRIES_READ = 100;

export type History =
  /** Oldest first. */
  | { readonly kind: 'entries'; readonly entries: AuditEntry[]; readonly clusters: number }
  | { readonly kind: 'unresolved'; readonly resolution: Resolution };

/** The use case that reads the audit trail. */
export class HistoryService {
  readonly #access: Access;
  readonly #audit: AuditLog;

  constructor(access: Access, audit: AuditLog) {
    this.#access = access;
    this.#audit = audit;
  }

  /** The name is a cluster's or a node's, even of one that has left. */
  async history(actor: Actor, typed: string | null): Promise<History> {
    const visible = this.#access.clustersOf(actor);
    if (typed === null) return this.#read(visible);
    const named = findCluster(visible, typed);
    if (named) return this.#read([named]);

    const resolution = await resolveNode(visible, typed);
    if (resolution.kind === 'found') {
      return this.#read([resolution.target.cluster], resolution.target.node.name);
    }
    const departed =
      resolution.kind === 'unknown' ? await this.#read(resolution.clusters, resolution.name) : null;
    return departed?.entries.length ? departed : { kind: 'unresolved', resolution };
  }

  async #read(clusters: readonly Cluster[], node?: string): Promise<History & { kind: 'entries' }> {
    const trails = clusters.map(({ name }) =>
      this.#audit.read({ cluster: name, node, last: ENTRIES_READ }),
    );
    const entries = (await Promise.all(trails)).flat().toSorted(oldestFirst);
    return { kind: 'entries', entries, clusters: clusters.length };
  }
}
