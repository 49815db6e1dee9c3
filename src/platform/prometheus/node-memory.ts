import { sumBy } from 'es-toolkit/math';
import type { Cgroup, NodeMemory } from '../../core/node/node-memory.ts';
import type { NodeInfo } from '../../core/node/node.ts';
import { parseQuantity } from '../../core/node/quantity.ts';
import { MIB } from '../../core/node/units.ts';
import type { Series } from './client.ts';
import { PART_LABEL, series, union } from './promql.ts';
import { METRICS } from './scrapes.ts';

/** What a node's system and runtime are taken to use where nothing measures them. */
const HOST = { bytes: 300 * MIB, bytesPerPod: 8 * MIB };

/** The series behind a node's memory, as `doctor` names them. */
export const NODE_SERIES = {
  node: 'node_memory_working_set_bytes',
  pods: 'container_memory_working_set_bytes of pods',
  runtime: 'container_memory_working_set_bytes of containerd.service or crio.service',
  runtimeAnonymous: 'container_memory_rss of containerd.service or crio.service',
} as const;

/** From the kubelet's other endpoints, `/metrics/cadvisor` and `/metrics/resource`. */
export function nodeSelectors(
  kubeletMatchers: readonly string[],
): Record<keyof typeof NODE_SERIES, string> {
  const matchers = kubeletMatchers.filter((matcher) => !/^metrics_path\b/.test(matcher));
  const workingSet = (...more: string[]): string =>
    series('container_memory_working_set_bytes', ...matchers, ...more);
  const runtime = 'id=~".*/(containerd|crio)[.]service"';
  return {
    node: `${workingSet('id="/"')} or ${series(NODE_SERIES.node, ...matchers)}`,
    pods: workingSet('pod!=""', 'container!=""', 'container!="POD"'),
    runtime: workingSet(runtime),
    runtimeAnonymous: series('container_memory_rss', ...matchers, runtime),
  };
}

export function nodeMemoryQuery(kubeletMatchers: readonly string[]): string {
  const { node, pods, runtime, runtimeAnonymous } = nodeSelectors(kubeletMatchers);
  // The inner `max` counts a container once, however many servers and endpoints report it.
  return union({
    node: `max(${node})`,
    pod: `sum by (namespace, pod) (max by (namespace, pod, container) (${pods}))`,
    runtime: `max(${runtime})`,
    runtimeAnonymous: `max(${runtimeAnonymous})`,
    kubelet: `max(${series(METRICS.rss, ...kubeletMatchers)})`,
  });
}

export function toNodeMemory(answer: readonly Series[], node: NodeInfo): NodeMemory | null {
  const users = (part: string): Cgroup[] =>
    answer
      .filter(({ labels }) => labels[PART_LABEL] === part)
      .map(({ labels, points }) => ({
        name: part === 'pod' ? `${labels.namespace}/${labels.pod}` : part,
        bytes: Number(points[0]?.[1]),
      }))
      .filter(({ bytes }) => Number.isFinite(bytes));
  const workingSetBytes = users('node')[0]?.bytes ?? null;
  const pods = users('pod').sort((a, b) => b.bytes - a.bytes);
  if (workingSetBytes === null && pods.length === 0) return null;
  const anonymousBytes = users('runtimeAnonymous')[0]?.bytes;
  const system = users('runtime').map((runtime) => ({ ...runtime, anonymousBytes }));
  // kube-prometheus-stack drops every series of cAdvisor's that is not a pod's.
  const estimate = (): number =>
    [...pods, ...users('kubelet')].reduce(
      (sum, { bytes }) => sum + bytes,
      HOST.bytes + HOST.bytesPerPod * pods.length,
    );
  const usedBytes = (workingSetBytes ?? estimate()) + hugePageBytes(node);
  const availableBytes = node.capacityBytes && Math.max(0, node.capacityBytes - usedBytes);
  const isEstimated = workingSetBytes === null && availableBytes !== null;
  return { availableBytes, workingSetBytes, pods, system, ...(isEstimated && { isEstimated }) };
}

/** They are part of the node's capacity and of no working set, yet nothing else can use them. */
function hugePageBytes({ allocatable }: NodeInfo): number {
  const pools = Object.entries(allocatable).filter(([name]) => name.startsWith('hugepages-'));
  return sumBy(pools, ([, quantity]) => parseQuantity(quantity) ?? 0);
}
