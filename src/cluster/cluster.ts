import type { ClusterConfig } from '../config.ts';
import type { Attempt } from '../problem.ts';
import type { Api } from './api.ts';
import type { KubeletConfig } from './kubelet-config.ts';
import type { NodeInfo } from './node.ts';
import type { NodeDirectory } from './node-directory.ts';
import type { Reading } from './reading.ts';
import type { Gap, RawSnapshot, Snapshot } from './snapshot.ts';

export interface Cluster {
  readonly name: string;
  readonly config: ClusterConfig;
  readonly api: Api;
  readonly nodes: NodeDirectory;
  readonly kubelets: KubeletSource;
}

/** Where facts about kubelets come from: the node proxy, Prometheus, or both. */
export interface KubeletSource {
  /** How far behind the kubelet a reading can be. */
  readonly lagMs: number;
  /** Everything that this source can tell. It never fails: what it could not get is a gap. */
  measure(node: NodeInfo): Promise<Measurement>;
  reading(node: NodeInfo): Promise<Reading>;
  /** Calls `each` once for every node, as its answer arrives, and waits for those calls. */
  readings(
    nodes: readonly NodeInfo[],
    each: (node: NodeInfo, reading: Attempt<Reading>) => Promise<void> | void,
    signal?: AbortSignal,
  ): Promise<void>;
  /** The past that the source itself remembers, oldest first and downsampled; else empty. */
  history(node: NodeInfo): Promise<Reading[]>;
  config(node: NodeInfo): Promise<KubeletConfig | null>;
}

export interface Measurement {
  readonly parts: Pick<Snapshot, 'reading' | 'heap' | 'goroutines' | 'memory' | 'config'>;
  readonly gaps: readonly Gap[];
  readonly raw: RawSnapshot;
}
