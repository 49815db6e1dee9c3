import { byTime, type HistoryEntry } from '../../core/node/timeline.ts';
import type { Actor } from '../../platform/access/actor.ts';
import { findCluster } from '../../platform/access/clusters.ts';
import type { Services } from '../../platform/feature.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { type Resolution, resolveNode } from './locate/resolve-node.ts';
import type { Timeline } from './timeline.ts';

/** More than a message shows, since the view leaves out some kinds of entry. */
const AUDIT_ENTRIES_READ = 100;

type HistoryParts = Pick<Services, 'access' | 'audit'> & { readonly timeline: Timeline };

export type History =
  | {
      readonly kind: 'entries';
      /** Oldest first. */
      readonly entries: HistoryEntry[];
      readonly clusters: number;
      /** Where it is the history of one node that exists. */
      readonly of?: { readonly cluster: string; readonly node: string };
    }
  | { readonly kind: 'unresolved'; readonly resolution: Resolution };

/** The use case that reads the timeline and the audit trail as one. */
export class HistoryService {
  readonly #parts: HistoryParts;

  constructor(parts: HistoryParts) {
    this.#parts = parts;
  }

  /** The name is a cluster's or a node's, even of one that has left. */
  async history(actor: Actor, typed: string | null): Promise<History> {
    const visible = this.#parts.access.clustersOf(actor);
    if (typed === null) return this.#read(visible, null);
    const named = findCluster(visible, typed);
    if (named) return this.#read([named], null);

    const resolution = await resolveNode(visible, typed);
    if (resolution.kind === 'found') {
      const { cluster, node } = resolution.target;
      const of = { cluster: cluster.name, node: node.name };
      return { ...(await this.#read([cluster], node.name)), of };
    }
    const departed =
      resolution.kind === 'unknown' ? await this.#read(resolution.clusters, resolution.name) : null;
    // A snooze of the whole cluster covers any name, so it does not show that the node existed.
    const existed = departed?.entries.some(({ node }) => node !== null);
    return departed && existed ? departed : { kind: 'unresolved', resolution };
  }

  /** Reads the histories of a cluster's nodes, oldest first. The caller has checked access. */
  async reader(cluster: string): Promise<(node: string | null) => Promise<HistoryEntry[]>> {
    const timelineOf = await this.#parts.timeline.reader(cluster);
    return async (node) => {
      const query = { cluster, node: node ?? undefined, last: AUDIT_ENTRIES_READ };
      const both = await Promise.all([timelineOf(node), this.#parts.audit.read(query)]);
      return both.flat().sort(byTime);
    };
  }

  async #read(
    clusters: readonly Cluster[],
    node: string | null,
  ): Promise<History & { kind: 'entries' }> {
    const histories = clusters.map(async ({ name }) => (await this.reader(name))(node));
    const entries = (await Promise.all(histories)).flat().sort(byTime);
    return { kind: 'entries', entries, clusters: clusters.length };
  }
}
