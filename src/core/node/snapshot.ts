import type { FunctionTable } from './function-table.ts';
import type { HostMemory } from './host-memory.ts';
import type { KubeletConfig } from './kubelet-config.ts';
import type { NodeMemory } from './node-memory.ts';
import type { NodeInfo } from './node.ts';
import type { Platform } from './platform.ts';
import type { PodFacts } from './pod-facts.ts';
import type { PodIncident } from './pod-incidents.ts';
import type { Problem } from './problem.ts';
import type { Profile } from './profile.ts';
import type { Reading } from './reading.ts';

/** All that is known of one component of one node at one moment. Any part can be absent. */
export interface Snapshot {
  readonly cluster: string | null;
  readonly nodeName: string | null;
  readonly observedAtMs: number | null;
  /** The component's own. */
  readonly version: string | null;
  readonly node: NodeInfo | null;
  readonly reading: Reading | null;
  readonly heap: Profile | null;
  readonly goroutines: Profile | null;
  /** What pprof printed, where someone has that in place of a profile. */
  readonly tables?: readonly FunctionTable[];
  /** The node's distribution, where a profile's code gives that away. */
  readonly platform?: Platform;
  readonly memory: NodeMemory | null;
  readonly host?: HostMemory;
  /** Set when `memory` is worked out from an earlier measurement, of this age. */
  readonly memoryAgeMs?: number;
  /** Absent unless the kubelet's list of pods was read. */
  readonly incidents?: readonly PodIncident[];
  /** Likewise, by `namespace/name`. Pods that have ended are left out. */
  readonly pods?: ReadonlyMap<string, PodFacts>;
  /** It holds the node's eviction thresholds, whichever component is judged. */
  readonly config: KubeletConfig | null;
  /** Why parts that were asked for are absent. */
  readonly gaps: readonly Gap[];
}

export type SnapshotPart = 'node' | 'metrics' | 'heap' | 'goroutine' | 'summary' | 'configz';

export interface Gap {
  readonly part: SnapshotPart | 'history' | 'pods';
  readonly problem: Problem;
}

/** The bodies as the API server sent them. */
export type RawSnapshot = Readonly<Partial<Record<SnapshotPart, Uint8Array>>>;

export const EMPTY_SNAPSHOT: Snapshot = {
  cluster: null,
  nodeName: null,
  observedAtMs: null,
  version: null,
  node: null,
  reading: null,
  heap: null,
  goroutines: null,
  memory: null,
  config: null,
  gaps: [],
};
