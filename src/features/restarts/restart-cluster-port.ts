import type { Restartable } from '../../core/node/node-process.ts';
import type { Problem } from '../../core/node/problem.ts';
import type { RawSnapshot } from '../../core/node/snapshot.ts';
import type { AuditEntry } from '../../platform/store/audit-entry.ts';
import type { LeftOut } from './rules/approval.ts';
import type { RestartPodSighting } from './rules/data-loss.ts';
import type { Inspection, RestartObservation } from './rules/observation.ts';
import type { PodOrder } from './rules/restart-pod.ts';
import type { Launch, Restart } from './rules/restart.ts';
import type { Testimony, WitnessLease } from './rules/witness.ts';

/**
 * Why a node is inspected. A `preview` only reads. A `request` also has the API server try the
 * restart pod in a dry run. A `launch` does that too, on a fresh list of nodes. A `turn` is one
 * of many launches, which share a list of the cluster's nodes.
 */
export type Purpose = 'preview' | 'request' | 'launch' | 'turn';

/** A cluster, as restarts see it and act on it. */
export interface RestartCluster {
  /** How far behind the kubelet a reading can be. */
  readonly lagMs: number;
  /** Runs the gates that need the cluster, and the pre-flight. Throws the reason not to restart. */
  inspect(node: string, purpose: Purpose, component?: Restartable): Promise<Inspection>;
  /**
   * Runs only the gates that a list of the nodes can answer. Throws if those refuse every restart.
   * `isUnattended` also leaves out the nodes whose pre-flight is sure to have a warning.
   */
  screen(
    nodes: readonly string[],
    component: Restartable,
    isUnattended?: boolean,
  ): Promise<LeftOut[]>;
  /** Why a node whose runtime is down is not restarted, with what to do instead. */
  runtimeDown(node: string): Promise<Problem>;
  /** Null where the kubelet serves no heap profile. */
  takeProfiles(node: string): Promise<RawSnapshot | null>;
  /** Whether a label selector picks the node now. */
  isSelected(node: string, selector: string): Promise<boolean>;
  /** Tries once, so that the caller can look for a stop before each try. Safe to repeat. */
  createPod(order: PodOrder, namespace: string): Promise<void>;
  deletePod(requestId: string, namespace: string): Promise<void>;
  /** The restart pods that exist, without those of any other bot. */
  listPods(namespace: string, installation: string): Promise<RestartPodSighting[]>;
  /** Whether the cluster holds the Event that says this request's restart succeeded. */
  hasRestarted(restart: Pick<Restart, 'id' | 'node'>): Promise<boolean>;
  /** Never fails: what could not be seen is null. */
  observe(restart: Restart, launch: Launch): Promise<RestartObservation>;
  /** Shows the entry as an Event on the Node, if it is of that kind. Safe to repeat. */
  recordEvent(entry: AuditEntry): Promise<void>;
}

/** Where each bot keeps its witness in a cluster. Both throw `no-witness` if the cluster refuses. */
export interface WitnessLeases {
  read(installation: string): Promise<WitnessLease | null>;
  /** Null, and nothing is written, if the Lease is no longer `last`. */
  write(
    installation: string,
    testimony: Testimony,
    last: WitnessLease | null,
  ): Promise<WitnessLease | null>;
}
