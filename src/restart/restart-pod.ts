import type { V1Pod } from '@kubernetes/client-node';
import type { ClusterSettings } from '../model/settings.ts';

/**
 * Runs on the host. A pod runs at least once, and a hung kubelet can start it hours late, so the
 * guards are here: the kubelet must be the one that was approved, the deadline must not have
 * passed, and `mkdir` succeeds only once. Its input comes as arguments, never as script text.
 * The chart's admission policy pins this text.
 */
const HOST_SCRIPT = [
  'set -eu',
  // First, so that a second run is never taken for one that found another process.
  '[ ! -d "/run/kubelet-check-$1" ] || exit 12',
  'pid=$(systemctl show -p MainPID "$3" | cut -d= -f2)',
  '[ "$pid" -gt 0 ] || exit 13',
  'ticks=$(sed "s/.*) //" "/proc/$pid/stat" | cut -d" " -f20)',
  'boot=$(sed -n "s/^btime //p" /proc/stat)',
  '[ $((boot + ticks / 100)) -le "$4" ] || exit 11',
  '[ "$(date +%s)" -lt "$2" ] || exit 10',
  'mkdir "/run/kubelet-check-$1" || exit 12',
  'exec systemctl restart --no-block "$3"',
].join('; ');

/** The exits with which the script says that it touched nothing. */
export const GUARD_EXITS = { late: 10, otherProcess: 11, noUnit: 13 } as const;

export const REQUEST_LABEL = 'kubelet-check/request';

export interface PodOrder {
  readonly requestId: string;
  readonly nodeName: string;
  /** After this moment the pod does nothing. */
  readonly deadlineMs: number;
  /** The pod does nothing to a kubelet that started after this moment. */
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
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: restartPodName(order.requestId),
      namespace: settings.RESTART_NAMESPACE,
      labels: {
        'app.kubernetes.io/managed-by': 'kubelet-check',
        [REQUEST_LABEL]: order.requestId,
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
          command: ['nsenter', '-t', '1', '-m', '--', 'sh', '-c', HOST_SCRIPT, 'kubelet-check'],
          args: [
            order.requestId,
            seconds(order.deadlineMs),
            settings.RESTART_UNIT ?? 'kubelet',
            seconds(order.startedByMs),
          ],
          securityContext: { privileged: true, runAsUser: 0 },
        },
      ],
    },
  };
}
