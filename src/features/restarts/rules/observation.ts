import type { NodeProcess } from '../../../core/node/node-process.ts';
import type { Problem } from '../../../core/node/problem.ts';
import type { Reading } from '../../../core/node/reading.ts';
import type { DoomedPod, Warning } from './hazards.ts';
import type { Launch } from './restart.ts';

/** What the pre-flight found on a node that may be restarted. */
export interface Preflight {
  readonly kubelet: NodeProcess;
  /** Of what is to be restarted. Null for a runtime whose memory the kubelet does not report. */
  readonly rssBytes: number | null;
  readonly readyPods: Launch['readyPods'];
  readonly doomed: DoomedPod[];
  readonly warnings: readonly FoundWarning[];
}

export interface FoundWarning extends Warning {
  /** Why, if it only says that something could not be checked. */
  readonly failure?: Problem;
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
  /** What became of the pods that were ready, by UID. Those that left with no harm are absent. */
  readonly workloads: ReadonlyMap<string, PodHealth> | null;
}

/** One that is gone is `not-ready` until its owner has a ready pod in its place. */
export type PodHealth = 'ready' | 'not-ready' | 'failed';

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
