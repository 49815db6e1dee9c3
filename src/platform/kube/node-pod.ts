// The pods that the bot runs on a node: each runs one command once, and is then deleted.
import type {
  V1Container,
  V1ContainerStateTerminated,
  V1Pod,
  V1PodSpec,
} from '@kubernetes/client-node';
import { truncate } from '../../core/node/units.ts';
import type { ClusterSettings } from '../config/types.ts';
import { ProblemError } from '../../core/node/problem.ts';
import { isDenial } from './api-failures.ts';
import { type Api, apiPath, type ApiRequest } from './api.ts';

export type NodePodSettings = Pick<ClusterSettings, 'RESTART_NAMESPACE' | 'RESTART_IMAGE'>;

export interface NodePodOrder extends Pick<V1PodSpec, 'hostNetwork' | 'priorityClassName'> {
  readonly name: string;
  readonly nodeName: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly container: Pick<V1Container, 'name' | 'command' | 'args' | 'securityContext'>;
}

/** A bare pod, since a Job would retry. It has no requests, so that it fits on a busy node. */
export function nodePod(
  { name, labels, container, ...spec }: NodePodOrder,
  settings: NodePodSettings,
): V1Pod {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      namespace: settings.RESTART_NAMESPACE,
      labels: {
        'app.kubernetes.io/managed-by': 'kubelet-check',
        ...labels,
        'sidecar.istio.io/inject': 'false',
      },
    },
    spec: {
      ...spec,
      restartPolicy: 'Never',
      hostPID: true,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      tolerations: [{ operator: 'Exists' }],
      containers: [{ ...container, image: settings.RESTART_IMAGE }],
    },
  };
}

export function podsPath(namespace: string): string {
  return apiPath`/api/v1/namespaces/${namespace}/pods`;
}

export function podPath(namespace: string, name: string): string {
  return apiPath`/api/v1/namespaces/${namespace}/pods/${name}`;
}

/** False if it exists already. Throws `pod-denied` if RBAC or admission refuses it. */
export async function createPod(
  api: Api,
  pod: V1Pod,
  query?: ApiRequest['query'],
): Promise<boolean> {
  const namespace = pod.metadata?.namespace ?? '';
  try {
    return await api.create({ path: podsPath(namespace), query, body: pod });
  } catch (error) {
    if (!isDenial(error)) throw error;
    throw new ProblemError({
      code: 'pod-denied',
      cause: `The cluster would not accept the ${pod.spec?.containers[0]?.name} pod: ${error.detail}.`,
      next: `The namespace \`${namespace}\` must exist and allow privileged pods, and the bot must be allowed to create them there. \`kubelet-check doctor\` checks this.`,
    });
  }
}

/** Has the API server put a pod through RBAC and admission without creating it. */
export async function dryRun(api: Api, pod: V1Pod): Promise<void> {
  await createPod(api, pod, { dryRun: 'All' });
}

export async function deletePod(api: Api, namespace: string, name: string): Promise<void> {
  // With any grace period, a dead kubelet would leave the pod Terminating for ever.
  const query = { gracePeriodSeconds: '0' };
  await api.find({ method: 'DELETE', path: podPath(namespace, name), query });
}

export interface StartTrouble {
  /** `blocked` only where the status proves that the command never ran. */
  readonly kind: 'blocked' | 'start-failed';
  readonly reason: string;
}

/** Null if the pod has started, or still may. */
export function startTroubleOf({ spec, status }: V1Pod): StartTrouble | null {
  const state = status?.containerStatuses?.[0]?.state;
  if (!state && status?.phase === 'Failed') {
    return blocked(`the kubelet rejected it (${status.reason}: ${status.message})`);
  }
  const reason = state?.waiting?.reason ?? '';
  if (/Image/.test(reason)) {
    const image = spec?.containers[0]?.image;
    return blocked(`the image \`${image}\` cannot be pulled; check \`RESTART_IMAGE\``);
  }
  return /Error/.test(reason) ? failed(reason) : startErrorOf(state?.terminated);
}

function startErrorOf(end: V1ContainerStateTerminated | undefined): StartTrouble | null {
  return end?.reason === 'StartError' ? failed(end.message ?? '') : null;
}

function blocked(why: string): StartTrouble {
  return { kind: 'blocked', reason: truncate(why, 300) };
}

function failed(why: string): StartTrouble {
  return { kind: 'start-failed', reason: `it cannot start (${truncate(why, 300)})` };
}
