import type { NodeInfo } from '../../model/node.ts';
import type { MemoryUser, NodeMemory } from '../../model/node-memory.ts';
import type { Series } from './client.ts';
import { PART_LABEL, series, union } from './promql.ts';

/** From the kubelet's other endpoints, `/metrics/cadvisor` and `/metrics/resource`. */
export function nodeMemoryQuery(kubeletMatchers: readonly string[]): string {
  const matchers = kubeletMatchers.filter((matcher) => !/^metrics_path\b/.test(matcher));
  const workingSet = (...more: string[]): string =>
    series('container_memory_working_set_bytes', ...matchers, ...more);
  const containers = workingSet('pod!=""', 'container!=""', 'container!="POD"');
  // The inner `max` counts a container once, however many servers and endpoints report it.
  return union({
    node: `max(${workingSet('id="/"')} or ${series('node_memory_working_set_bytes', ...matchers)})`,
    pod: `sum by (namespace, pod) (max by (namespace, pod, container) (${containers}))`,
  });
}

export function toNodeMemory(answer: readonly Series[], node: NodeInfo): NodeMemory | null {
  const users = (part: string): MemoryUser[] =>
    answer
      .filter(({ labels }) => labels[PART_LABEL] === part)
      .map(({ labels, points }) => ({
        name: `${labels.namespace}/${labels.pod}`,
        bytes: Number(points[0]?.[1]),
      }))
      .filter(({ bytes }) => Number.isFinite(bytes));
  const workingSetBytes = users('node')[0]?.bytes ?? null;
  const pods = users('pod').sort((a, b) => b.bytes - a.bytes);
  if (workingSetBytes === null && pods.length === 0) return null;
  // The kubelet's own sum for `memory.available`.
  const availableBytes =
    workingSetBytes === null || node.capacityBytes === null
      ? null
      : Math.max(0, node.capacityBytes - workingSetBytes);
  return { availableBytes, workingSetBytes, pods, system: [] };
}
