import type { V1Pod } from '@kubernetes/client-node';
import type { PodHealth } from './observation.ts';
import { hasEnded, isReady, ownerOf, podName } from './preflight/pods.ts';
import type { ReadyPod } from './restart.ts';

/** Tells a pod that a restart has cost from one that would have left anyway. */

export function readyPodsOf(pods: readonly V1Pod[]): ReadyPod[] {
  return pods
    .filter((pod) => isReady(pod) && isLive(pod))
    .map((pod) => {
      const owner = isMeantToEnd(pod) ? undefined : ownerOf(pod);
      return {
        uid: pod.metadata?.uid ?? '',
        name: podName(pod),
        ...(owner && { owner: { kind: owner.kind, name: owner.name } }),
      };
    });
}

/** Null for a pod that has ended by itself, is being deleted or is gone. */
export function healthOf(pod: V1Pod | undefined): PodHealth | null {
  if (!pod || pod.metadata?.deletionTimestamp || pod.status?.phase === 'Succeeded') return null;
  if (pod.status?.phase !== 'Failed') return isReady(pod) ? 'ready' : 'not-ready';
  // A kubelet gives a reason when it rejects or evicts a pod, and none when a Job's program fails.
  const { reason = 'DeadlineExceeded' } = pod.status;
  return isMeantToEnd(pod) && reason === 'DeadlineExceeded' ? null : 'failed';
}

/**
 * Whether the owner of a pod that has left is short of a ready pod. `candidates` are the pods that
 * could have taken its place, and `wanted` is how many the owner asks for, where that is known.
 */
export function isMissed(
  { owner }: ReadyPod,
  candidates: readonly V1Pod[],
  wanted: number | null,
): boolean {
  const siblings = candidates.filter(
    (pod) =>
      isLive(pod) && ownerOf(pod)?.kind === owner?.kind && ownerOf(pod)?.name === owner?.name,
  );
  return siblings.filter(isReady).length < (wanted ?? siblings.length);
}

function isLive(pod: V1Pod): boolean {
  return !hasEnded(pod) && !pod.metadata?.deletionTimestamp;
}

function isMeantToEnd({ spec }: V1Pod): boolean {
  return spec?.restartPolicy === 'Never' || spec?.restartPolicy === 'OnFailure';
}
