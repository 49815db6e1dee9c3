import type { NodeProcess } from '../model/node-process.ts';
import type { Reading } from '../model/reading.ts';
import type { DoomedPod, Launch } from '../model/restart-request.ts';

/** What the pre-flight found on a node that may be restarted. */
export interface Inspection {
  readonly kubelet: NodeProcess;
  /** Of what is to be restarted. Null for a runtime whose memory the kubelet does not report. */
  readonly rssBytes: number | null;
  readonly readyPods: Launch['readyPods'];
  readonly doomed: DoomedPod[];
  /** Empty at a launch, when nobody is left to read them. */
  readonly warnings: string[];
}

/** A node, while its restart is under way. */
export interface RestartObservation {
  /** `gone` also when another node has taken its name. */
  readonly node: 'ready' | 'not-ready' | 'leaving' | 'gone' | null;
  readonly reading: Pick<Reading, 'atMs' | 'processStartMs' | 'rssBytes'> | null;
  /** Read only while a restart of the runtime is verified. */
  readonly runtimeRssBytes?: number | null;
  readonly pod: PodReport | null;
  /** On the node's clock. */
  readonly leaseRenewedAtMs: number | null;
  /** The node's pods by UID, without those that completed or are being deleted. */
  readonly workloads: ReadonlyMap<string, 'ready' | 'not-ready' | 'failed'> | null;
}

/** The restart pod's status comes from the process being restarted, so it can lag or never come. */
export type PodReport =
  | { readonly kind: 'absent' }
  | { readonly kind: 'pending' }
  /** It cannot have fired. `isSuperseded` where it found a later process than the approved one. */
  | { readonly kind: 'blocked'; readonly reason: string; readonly isSuperseded?: boolean }
  /** So says the runtime, but also when the script stops the kubelet that is still starting it. */
  | { readonly kind: 'start-failed'; readonly reason: string }
  /** The runtime's script reports when the unit's new process started, on the node's clock. */
  | { readonly kind: 'ran'; readonly newStartMs?: number };
