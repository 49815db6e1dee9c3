import type { Advice } from '../node/advice.ts';
import type { Streams } from '../node/reading.ts';
import { isStaticPod } from '../node/system-pods.ts';
import type { Component } from '../node/target.ts';
import { DAY_MS, formatDuration, HOUR_MS } from '../node/units.ts';
import { HOST_COMMANDS, runtimeUnit, safeName } from './phrases.ts';
import { titleOf } from './summary.ts';

/** What frees the memory of a component other than the kubelet. */
export function remedyText(
  { id, name, family }: Component,
  node: string | null,
  isCache: boolean,
): string {
  if (id === 'runtime') return runtimeRemedy(runtimeUnit(name));
  if (id === 'pod') return podRemedy(name ?? '', family ?? '', node);
  return isCache
    ? `It may be only cache, which the kernel frees by itself. On the node, run ${HOST_COMMANDS.cache}.`
    : `Find the process on the node, with ${HOST_COMMANDS.processes}. Restarting the kubelet would not free it.`;
}

/** The figure is that of a cgroup, which cannot tell the daemon from its shims. */
export function runtimeRemedy(unit: string): string {
  return (
    `On the node, \`ps -eo rss,comm --sort=-rss | head\` shows who holds it. If ${unit} does, restarting it frees the memory. ` +
    'If its shims do, only draining the node will.'
  );
}

const INTERRUPTIONS: readonly (readonly [RegExp, string])[] = [
  [/kube-proxy/, 'Its rules stay in the kernel, but changes to Services wait until it is back.'],
  [
    /cilium|calico|flannel|aws-node|antrea|ovn|cni/,
    'New pods on the node cannot start until it is back, and some connections may drop.',
  ],
  [/csi/, 'Volumes cannot be mounted on the node until it is back, and FUSE mounts may break.'],
];

function podRemedy(pod: string, family: string, node: string | null): string {
  const [namespace, name] = pod.split('/');
  const command = `kubectl -n ${safeName(namespace, 'NAMESPACE')} delete pod ${safeName(name, 'POD')}`;
  const interruption =
    INTERRUPTIONS.find(([pattern]) => pattern.test(family))?.[1] ??
    'What it does for the node stops until it is back.';
  if (isStaticPod(pod, node)) {
    return `It is a static pod, which \`kubectl delete\` does not restart. On the node, find its container with \`crictl ps\` and end it with \`crictl stop\`: the kubelet starts a new one. ${interruption}`;
  }
  return `To free it, run \`${command}\`, if a DaemonSet owns the pod and will replace it. ${interruption} The bot deletes no pods.`;
}

const SUBRESOURCES = {
  attach: 'attach',
  exec: 'exec',
  log: 'log',
  'port-forward': 'portforward',
} as const;

export function findClientText(stream: Streams['kind']): string {
  return (
    `Find the client and make it close them: the API server's audit log has who asks for \`pods/${SUBRESOURCES[stream]}\`, ` +
    "and `ss -tn 'sport = :10250'` on the node shows who comes directly. A restart cuts them, but they can come back."
  );
}

/** A date further off than this is of no use to anybody. */
export const FARTHEST_DUE_MS = 365 * DAY_MS;

export function previousLeakText({
  symptom,
  upgradeTo,
  dueInMs,
}: Advice & { kind: 'previous-leak' }): string {
  const due =
    dueInMs === null || dueInMs > FARTHEST_DUE_MS
      ? ''
      : ` At its earlier rate it needs the next restart within ${formatDuration(Math.max(dueInMs, HOUR_MS))}.`;
  const upgrade = upgradeTo === null ? '' : ` The fix is in ${upgradeTo}.`;
  return `It leaked until its last restart (${titleOf(symptom)}), and nothing shows that to be fixed.${due}${upgrade}`;
}
