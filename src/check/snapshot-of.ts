import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node.ts';
import { EMPTY_SNAPSHOT, type Snapshot } from '../cluster/snapshot.ts';

/** A live node's snapshot, from whatever parts were measured. */
export function snapshotOf(cluster: Cluster, node: NodeInfo, parts: Partial<Snapshot>): Snapshot {
  return {
    ...EMPTY_SNAPSHOT,
    cluster: cluster.name,
    nodeName: node.name,
    kubeletVersion: node.kubeletVersion,
    node,
    observedAtMs: parts.reading?.atMs ?? null,
    ...parts,
  };
}
