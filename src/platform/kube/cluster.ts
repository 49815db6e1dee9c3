import type { KubeletConfig } from '../../core/node/kubelet-config.ts';
import type { NodeAddress, NodeInfo } from '../../core/node/node.ts';
import type { PlacedIncident, PodFate, PodName, PodQuery } from '../../core/node/pod-fate.ts';
import type { Attempt, Problem } from '../../core/node/problem.ts';
import type { Reading } from '../../core/node/reading.ts';
import type { Gap, RawSnapshot, Snapshot } from '../../core/node/snapshot.ts';
import type { ClusterConfig } from '../config/types.ts';
import type { Api } from './api.ts';

export interface Cluster {
  readonly name: string;
  readonly config: ClusterConfig;
  readonly api: Api;
  readonly nodes: NodeDirectory;
  readonly pods: PodDirectory;
  readonly source: Source;
}

export interface NodeDirectory {
  list(options?: { readonly selector?: string }): Promise<readonly NodeInfo[]>;
  /** The last whole list if it is no older than this, or else a new one. */
  recent(maxAgeMs: number): Promise<readonly NodeInfo[]>;
  /** As it is now; null if it is gone. */
  get(name: string): Promise<NodeInfo | null>;
  /** The Node as the API server has it. */
  getWhole(name: string): Promise<object | null>;
}

/** A cluster's pods. Each call throws `forbidden` unless the operator has granted the right. */
export interface PodDirectory {
  find(query: PodQuery): Promise<PodFate[]>;
  /** What the cluster's events tell of a pod. They outlive it, usually by an hour. */
  pastOf(name: PodName): Promise<PodFate[]>;
  /** Every eviction that the events still tell of. */
  evictions(): Promise<PlacedIncident[]>;
}

/** Where measurements of nodes come from: the node proxy, Prometheus, or both. */
export interface Source {
  /** How far behind the process a reading can be. */
  readonly lagMs: number;
  /** Everything that this source can tell. It never fails: what it could not get is a gap. */
  measure(node: NodeInfo): Promise<Fetched>;
  /** Where the node's memory goes. It never fails either. */
  survey(node: NodeInfo, look: Look): Promise<Survey>;
  reading(node: NodeInfo): Promise<Reading>;
  /** Calls `each` once for every node, as its answer arrives. */
  readings(
    nodes: readonly NodeAddress[],
    each: (node: NodeAddress, reading: Attempt<Reading>) => void,
    signal?: AbortSignal,
  ): Promise<void>;
  /** What the source itself remembers. It never fails. */
  history(node: NodeInfo): Promise<Past>;
  config(node: NodeInfo): Promise<KubeletConfig | null>;
}

export interface Past {
  /** Oldest first, and downsampled. */
  readonly readings: readonly Reading[];
  /** Why some or all of them are missing. */
  readonly problem?: Problem;
  /** The fault is the server's, so other nodes would fare no better now, and this one may later. */
  readonly isOutage?: boolean;
}

/**
 * A `glance` may give the node's totals alone, and an `account` has each pod's memory. A `close` look
 * adds the pods' limits and fates, the kubelet's configuration and the size of tmpfs.
 */
export type Look = 'glance' | 'account' | 'close';

export type Survey = Pick<Snapshot, 'memory' | 'host' | 'incidents' | 'pods'> &
  Partial<Pick<Snapshot, 'config'>>;

export interface Fetched {
  readonly parts: Survey & Pick<Snapshot, 'reading' | 'heap' | 'goroutines' | 'config'>;
  readonly gaps: readonly Gap[];
  readonly raw: RawSnapshot;
}
