import type { HostMemory } from '../../core/node/host-memory.ts';
import type { NodeInfo } from '../../core/node/node.ts';
import type { Series } from './client.ts';
import { isAtOneOf, PART_LABEL, series, union } from './promql.ts';

/** A step of a machine's clock moves its boot time a little. */
const SAME_BOOT_SECONDS = 60;

/** By set-up, node-exporter's `instance` is the node's name or its address. */
export function hostMemoryQuery(kubeletMatchers: readonly string[], node: NodeInfo): string {
  const matchers = [
    ...kubeletMatchers.filter((matcher) => !/^(job|metrics_path)\b/.test(matcher)),
    isAtOneOf('instance', [node.name, ...node.addresses]),
  ];
  const meminfo = (field: string): string =>
    `max(${series(`node_memory_${field}_bytes`, ...matchers)})`;
  const boot = series('node_boot_time_seconds', ...matchers);
  const figures = union({
    totalBytes: meminfo('MemTotal'),
    availableBytes: meminfo('MemAvailable'),
    cacheBytes: `${meminfo('Cached')} - ${meminfo('Shmem')}`,
    tmpfsBytes: meminfo('Shmem'),
    kernelBytes: meminfo('SUnreclaim'),
  } satisfies Partial<Record<keyof HostMemory, string>>);
  // Machines of two clusters can have the same address.
  return `(${figures}) unless on () (max(${boot}) - min(${boot}) > ${SAME_BOOT_SECONDS})`;
}

export function toHostMemory(answer: readonly Series[]): HostMemory | undefined {
  const figures = answer
    .map(({ labels, points }) => [labels[PART_LABEL], Number(points[0]?.[1])] as const)
    .filter(([, bytes]) => Number.isFinite(bytes));
  return figures.length > 0 ? (Object.fromEntries(figures) as HostMemory) : undefined;
}
