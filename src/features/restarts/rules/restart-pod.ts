import type { V1Pod } from '@kubernetes/client-node';
import { componentOf, type NodeProcess, RUNTIME_NAME } from '../../../core/node/node-process.ts';
import type { ClusterSettings } from '../../../platform/config/types.ts';
import { COMMANDS } from './host-scripts.ts';

export const REQUEST_LABEL = 'kubelet-check/request';
export const INSTALLATION_LABEL = 'kubelet-check/installation';

export interface PodOrder extends Pick<NodeProcess, 'component'> {
  readonly requestId: string;
  /** Absent in a dry run. */
  readonly installation?: string;
  readonly nodeName: string;
  /** After this moment the pod does nothing. */
  readonly deadlineMs: number;
  /** The pod does nothing to a process that started after this moment. */
  readonly startedByMs: number;
}

export type PodSettings = Pick<
  ClusterSettings,
  'RESTART_NAMESPACE' | 'RESTART_IMAGE' | 'RESTART_UNIT' | 'RESTART_PRIORITY_CLASS'
>;

export function restartPodName(requestId: string): string {
  return `kubelet-restart-${requestId}`;
}

/** A bare pod, since a Job would retry. It has no requests, so that it fits on a busy node. */
export function restartPod(order: PodOrder, settings: PodSettings): V1Pod {
  const seconds = (ms: number): string => String(Math.floor(ms / 1000));
  const component = componentOf(order);
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: restartPodName(order.requestId),
      namespace: settings.RESTART_NAMESPACE,
      labels: {
        'app.kubernetes.io/managed-by': 'kubelet-check',
        [REQUEST_LABEL]: order.requestId,
        [INSTALLATION_LABEL]: order.installation ?? '',
        'sidecar.istio.io/inject': 'false',
      },
    },
    spec: {
      nodeName: order.nodeName,
      restartPolicy: 'Never',
      hostPID: true,
      // So that it needs no pod address, of which a sick node may have none to give.
      hostNetwork: true,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      priorityClassName: settings.RESTART_PRIORITY_CLASS ?? undefined,
      tolerations: [{ operator: 'Exists' }],
      containers: [
        {
          name: 'restart',
          image: settings.RESTART_IMAGE,
          command: [...COMMANDS[component]],
          args: [
            order.requestId,
            seconds(order.deadlineMs),
            component === 'runtime' ? RUNTIME_NAME : (settings.RESTART_UNIT ?? 'kubelet'),
            seconds(order.startedByMs),
          ],
          securityContext: { privileged: true, runAsUser: 0 },
        },
      ],
    },
  };
}
