import type { Reading } from '../model/reading.ts';
import type { DoomedPod, KubeletProcess, Launch } from '../model/restart-request.ts';

/** What the pre-flight found on a node that may be restarted. */
export interface Inspection {
  readonly kubelet: KubeletProcess;
  readonly rssBytes: number;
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
  /** It cannot have fired. */
  | { readonly kind: 'blocked'; readonly reason: string }
  /** So says the runtime, but also when the script stops the kubelet that is still starting it. */
  | { readonly kind: 'start-failed'; readonly reason: string }
  | { readonly kind: 'ran' };
