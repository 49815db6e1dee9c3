import type { V1Pod, V1Taint } from '@kubernetes/client-node';
import type { RecordingName } from './recording.ts';

/** A node to replay. Whatever is left out is as it was recorded. */
export interface NodeSpec {
  readonly name: string;
  /** `healthy-busy` by default. */
  readonly recording?: RecordingName;
  /** Which of the recording's whole snapshots; the last by default. */
  readonly snapshot?: number;
  /** Makes the recording last this many times as long. */
  readonly stretch?: number;
  /** Changing it stands for a restart that the bot did not make. */
  readonly processStartMs?: number;
  /** Other values for series without labels, such as `process_resident_memory_bytes`. */
  readonly metrics?: Readonly<Record<string, number>>;
  /** How many pods the kubelet has evicted. */
  readonly evictions?: number;
  readonly failure?: 'down' | 'profiling-off' | null;
  /** Applied when the kubelet comes back. */
  readonly afterRestart?: NodeChange;

  readonly uid?: string;
  readonly providerId?: string;
  readonly version?: string;
  readonly osImage?: string;
  readonly operatingSystem?: string;
  /** Added to the usual ones. */
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly taints?: readonly V1Taint[];
  readonly ready?: boolean;
  /** What a kubelet that still reports gives as the reason for not being Ready. */
  readonly notReadyBecause?: string;
  readonly cordoned?: boolean;
  readonly memoryPressure?: boolean;
  readonly diskPressure?: boolean;
  readonly pidPressure?: boolean;
  readonly createdAtMs?: number;
  readonly capacityBytes?: number;
  readonly availableBytes?: number;
  /** The memory of the runtime's cgroup, which is then reported. */
  readonly runtimeBytes?: number;
  /** Other services on the host, which only an inspection sees. */
  readonly unitBytes?: Readonly<Record<string, number>>;
  /** Fields of `configz`, such as `cpuManagerPolicy`. */
  readonly config?: Readonly<Record<string, unknown>>;

  /** In place of the recorded pods. What one leaves out is that of a running, ready pod. */
  readonly pods?: readonly PartialPod[];
  /** Renames the first pods to these `namespace/name`s and gives them these working sets. */
  readonly podBytes?: Readonly<Record<string, number>>;
}

export type NodeChange = Omit<NodeSpec, 'name'>;

export type PartialPod = {
  readonly [Part in 'metadata' | 'spec' | 'status']?: Partial<V1Pod[Part]>;
};
