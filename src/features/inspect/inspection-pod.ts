import type { V1Pod } from '@kubernetes/client-node';
import type { NodeInfo } from '../../core/node/node.ts';
import { type Platform, platformOf } from '../../core/node/platform.ts';
import { type Problem, ProblemError, unknownNode } from '../../core/node/problem.ts';
import { formatDuration, SECOND_MS } from '../../core/node/units.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import {
  createPod,
  deletePod,
  nodePod,
  type NodePodSettings,
  podPath,
  podsPath,
  startTroubleOf,
} from '../../platform/kube/node-pod.ts';
import type { Clock } from '../../platform/system/clock.ts';
import { readHostMemory } from '../analyze/index.ts';
import type { FoundNode, Inspection } from '../nodes/index.ts';
import { SCRIPT } from './script.ts';

const LABEL = 'kubelet-check/inspection';
/** Long enough to pull the image. */
const TIMEOUT_MS = 30 * SECOND_MS;
const POLL_MS = 250;
/** Nobody waits for a pod this old: whoever made it has crashed, or could not delete it. */
const ABANDONED_MS = 3 * TIMEOUT_MS;
/** Not `nobody`, since a user may signal its other processes and read their environments. */
const USER = 60777;

const BY_HAND =
  'With a shell on the node, run the script that `inspect --script` prints, and send its output to the bot or to `analyze`.';

const IMPOSSIBLE_ON: Readonly<Partial<Record<Platform, Omit<Problem, 'code'>>>> = {
  windows: {
    cause: "That node runs Windows, and an inspection reads Linux's `/proc`.",
    next: 'On the node, `Get-Process | Sort-Object WS` lists the processes by their memory.',
  },
  autopilot: {
    cause: "GKE Autopilot lets no pod see a node's processes.",
    next: 'Cordon and drain the node, and Autopilot replaces it.',
  },
  fargate: {
    cause: 'On Fargate each pod has a node of its own, which no other pod can reach.',
    next: 'Delete the pod: its replacement gets a new node.',
  },
};

/** The answer is the termination message, so that the bot needs no right to read logs. */
export const INSPECT_COMMAND = ['sh', '-c', `${SCRIPT} >/dev/termination-log`];

/** Its name is the node's, so that a node never runs two. */
const podName = (node: string): string => `kubelet-inspect-${node}`;

/** It has no priority class: the kubelet would kill a workload to make room for a critical pod. */
export function inspectionPod(nodeName: string, settings: NodePodSettings): V1Pod {
  const securityContext = {
    runAsUser: USER,
    runAsGroup: USER,
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ['ALL'] },
    seccompProfile: { type: 'RuntimeDefault' },
  };
  const container = { name: 'inspection', command: [...INSPECT_COMMAND], securityContext };
  return nodePod(
    { name: podName(nodeName), nodeName, labels: { [LABEL]: '' }, container },
    settings,
  );
}

/** Throws what can be told without trying. Returns the node as it is now. */
export async function requireInspectable({ cluster, node: listed }: FoundNode): Promise<NodeInfo> {
  const { name, config } = cluster;
  if (!config.INSPECT_NODES) {
    throw new ProblemError({
      code: 'inspection-off',
      cause: `Looking inside nodes is off in ${name}. An operator can turn it on with \`INSPECT_NODES\`, or \`inspection.enabled\` in the chart.`,
      next: BY_HAND,
    });
  }
  const node = await cluster.nodes.get(listed.name);
  if (!node) throw new ProblemError(unknownNode(listed.name));
  const impossible = IMPOSSIBLE_ON[platformOf(node)];
  if (impossible) throw new ProblemError({ code: 'platform-manual', ...impossible });
  if (!node.ready) throw cannotRun(node.name, 'the node is not Ready');
  return node;
}

/** The pod is deleted whatever happens. */
export async function lookInside(
  cluster: Cluster,
  node: string,
  clock: Clock,
  signal?: AbortSignal,
): Promise<Inspection> {
  const { api, config } = cluster;
  await removeAbandonedPods(cluster, clock);
  if (!(await createPod(api, inspectionPod(node, config)))) {
    throw new ProblemError({
      code: 'busy',
      cause: `\`${node}\` is being inspected already.`,
      next: 'Try again in a minute or two.',
    });
  }
  try {
    const deadlineMs = clock.nowMs() + TIMEOUT_MS;
    const path = podPath(config.RESTART_NAMESPACE, podName(node));
    while (clock.nowMs() < deadlineMs && !signal?.aborted) {
      await clock.sleep(POLL_MS, signal);
      const output = outputOf(node, await api.find<V1Pod>({ path }));
      if (output === null) continue;
      // Without its programs the image prints nothing, which the readers would call a bad file.
      const host = output.includes('RSSANON') ? readHostMemory(output) : null;
      if (host?.holders?.length) return { atMs: clock.nowMs(), host };
      throw cannotRun(node, 'it listed no process; check that `RESTART_IMAGE` has what it needs');
    }
    const late = `it did not finish within ${formatDuration(TIMEOUT_MS)}; the runtime may be stuck, the image slow to pull, or the node out of pod addresses`;
    throw cannotRun(node, signal?.aborted ? 'it was interrupted' : late);
  } finally {
    // One that cannot be deleted now is abandoned, and goes later.
    await deletePod(api, config.RESTART_NAMESPACE, podName(node)).catch(() => undefined);
  }
}

export async function removeAbandonedPods({ api, config }: Cluster, clock: Clock): Promise<void> {
  const request = { path: podsPath(config.RESTART_NAMESPACE), query: { labelSelector: LABEL } };
  for (const pod of await api.list(request, ({ metadata }: V1Pod) => metadata ?? {})) {
    const ageMs = clock.nowMs() - new Date(pod.creationTimestamp ?? 0).getTime();
    if (ageMs > ABANDONED_MS) await deletePod(api, config.RESTART_NAMESPACE, pod.name ?? '');
  }
}

/** Null while it may still come. */
function outputOf(node: string, pod: V1Pod | null): string | null {
  if (!pod) throw cannotRun(node, 'something deleted it');
  const trouble = startTroubleOf(pod);
  if (trouble) throw cannotRun(node, trouble.reason);
  const ended = pod.status?.containerStatuses?.[0]?.state?.terminated;
  if (!ended) return null;
  if (ended.exitCode === 0) return ended.message ?? '';
  const why = pod.status?.reason ?? ended.reason ?? 'Error';
  throw cannotRun(node, `it ended with status ${ended.exitCode} (${why})`);
}

function cannotRun(node: string, why: string): ProblemError {
  return new ProblemError({
    code: 'inspection-failed',
    cause: `\`${node}\` could not run the pod that looks inside it: ${why}.`,
    next: BY_HAND,
  });
}
