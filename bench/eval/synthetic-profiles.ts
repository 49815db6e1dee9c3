import type { Profile } from '../../src/core/node/profile.ts';
import { KIB, MIB } from '../../src/core/node/units.ts';
import { profileOf } from '../../test/core/profile/build.ts';

const KUBELET = 'k8s.io/kubernetes/pkg/kubelet';
const WORKER = `${KUBELET}.(*podWorkers).podWorkerLoop`;
const SAMPLE_BYTES = 512 * KIB;

/** As in the recording, a quarter of the leak is under `startPodSync`. */
export function heapWithContexts(bytes: number): Profile {
  const held = (caller: string, share: number): [string[], number, number] => {
    const sampled = Math.round((share * bytes) / SAMPLE_BYTES) * SAMPLE_BYTES;
    return [['context.withCancel', caller, WORKER], sampled / 80, sampled];
  };
  return profileOf(
    ['inuse_objects', 'inuse_space'],
    [
      [[`${KUBELET}.NewMainKubelet`], 1000, 10 * MIB],
      held(`${KUBELET}.(*podWorkers).startPodSync`, 0.25),
      held(`${KUBELET}/volumemanager.(*volumeManager).WaitForAttachAndMount`, 0.75),
    ],
  );
}

export function goroutinesOf(pods: number): Profile {
  return profileOf(['goroutine'], [[[WORKER], pods]]);
}
