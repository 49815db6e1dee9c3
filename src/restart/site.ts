import type { Reading } from '../cluster/reading.ts';
import type { AuditEntry } from './audit.ts';
import type { DoomedPod, Launch, Request, Subject } from './request.ts';
import type { PodOrder } from './restart-pod.ts';

/** A cluster, as restarts see it and act on it. */
export interface Site {
  /** How far behind the kubelet a reading can be. */
  readonly lagMs: number;
  /** The gates that need the cluster, and the pre-flight. Throws the reason not to restart. */
  inspect(node: string, purpose: 'offer' | 'launch'): Promise<Inspection>;
  /** Keeps the profiles, and says whether there were any to be had. */
  saveEvidence(node: string): Promise<boolean>;
  /** Safe to repeat. */
  createPod(order: PodOrder, namespace: string): Promise<void>;
  deletePod(requestId: string, namespace: string): Promise<void>;
  /** Never fails: what could not be seen is null. */
  observe(request: Request, launch: Launch): Promise<Observation>;
  /** Shows the entry as an Event on the Node, if it is of that kind. Safe to repeat. */
  recordEvent(entry: AuditEntry): Promise<void>;
}

export interface Inspection {
  readonly subject: Subject;
  readonly rssBytes: number;
  readonly readyPods: Launch['readyPods'];
  readonly doomed: DoomedPod[];
  /** Only for an offer. */
  readonly warnings: string[];
}

export interface Observation {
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
