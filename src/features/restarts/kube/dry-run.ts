import type { Restartable } from '../../../core/node/node-process.ts';
import { ProblemError } from '../../../core/node/problem.ts';
import { type PodSettings, restartPod } from '../rules/restart-pod.ts';
import { isDenial } from '../../../platform/kube/api-failures.ts';
import { type Api, apiPath } from '../../../platform/kube/api.ts';

/** Has the API server put a restart pod through RBAC and admission without creating it. */
export async function dryRun(
  api: Api,
  nodeName: string,
  settings: PodSettings,
  component: Restartable = 'kubelet',
): Promise<void> {
  // A server that ignored the flag would create a pod whose deadline has long passed.
  const order = { requestId: '0'.repeat(16), nodeName, deadlineMs: 0, startedByMs: 0 };
  try {
    await api.bytes({
      method: 'POST',
      path: apiPath`/api/v1/namespaces/${settings.RESTART_NAMESPACE}/pods`,
      query: { dryRun: 'All' },
      body: restartPod({ ...order, component }, settings),
    });
  } catch (error) {
    if (!isDenial(error)) throw error;
    throw new ProblemError({
      code: 'pod-denied',
      cause: `The cluster would not accept the restart pod: ${error.detail}.`,
      next: `The namespace \`${settings.RESTART_NAMESPACE}\` must exist and allow privileged pods, and the bot must be allowed to create them there. \`kubelet-check doctor\` checks this.`,
    });
  }
}
