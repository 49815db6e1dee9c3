import type { V1Pod } from '@kubernetes/client-node';
import {
  componentOf,
  type NodeProcess,
  type Restartable,
  RUNTIME_NAME,
} from '../../../core/node/node-process.ts';
import type { ClusterSettings } from '../../../platform/config/types.ts';
import { nodePod } from '../../../platform/kube/node-pod.ts';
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

export function restartPod(order: PodOrder, settings: PodSettings): V1Pod {
  const seconds = (ms: number): string => String(Math.floor(ms / 1000));
  const component = componentOf(order);
  const args = [
    order.requestId,
    seconds(order.deadlineMs),
    component === 'runtime' ? RUNTIME_NAME : (settings.RESTART_UNIT ?? 'kubelet'),
    seconds(order.startedByMs),
  ];
  return nodePod(
    {
      name: restartPodName(order.requestId),
      nodeName: order.nodeName,
      labels: { [REQUEST_LABEL]: order.requestId, [INSTALLATION_LABEL]: order.installation ?? '' },
      // So that it needs no pod address, of which a sick node may have none to give.
      hostNetwork: true,
      priorityClassName: settings.RESTART_PRIORITY_CLASS ?? undefined,
      container: {
        name: 'restart',
        command: [...COMMANDS[component]],
        args,
        securityContext: { privileged: true, runAsUser: 0 },
      },
    },
    settings,
  );
}

/** For a dry run. A server that ignored that flag would create a pod whose deadline has long passed. */
export function trialPod(nodeName: string, settings: PodSettings, component?: Restartable): V1Pod {
  const order = { requestId: '0'.repeat(16), nodeName, deadlineMs: 0, startedByMs: 0, component };
  return restartPod(order, settings);
}
