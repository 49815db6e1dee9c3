import type { PodFate, PodName, PodQuery } from '../../core/node/pod-fate.ts';

/** A cluster's pods. Each call throws `forbidden` unless the operator has granted the right. */
export interface PodDirectory {
  find(query: PodQuery): Promise<PodFate[]>;
  /** What the cluster's events tell of a pod. They outlive it, usually by an hour. */
  pastOf(name: PodName): Promise<PodFate[]>;
}
