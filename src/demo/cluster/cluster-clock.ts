import { setTimeout as delay } from 'node:timers/promises';

/** What dates a replayed cluster's answers, and what its pods and kubelets take their time by. */
export interface ClusterClock {
  nowMs(): number;
  sleep(ms: number): Promise<void>;
}

export const REAL_TIME: ClusterClock = {
  nowMs: () => Date.now(),
  // A kubelet that is still to come back keeps no process alive.
  sleep: (ms) => delay(ms, undefined, { ref: false }),
};
