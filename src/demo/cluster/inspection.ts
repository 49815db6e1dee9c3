import { sumBy } from 'es-toolkit/math';
import { MIB } from '../../core/node/units.ts';
import type { ReplayedNode } from './replayed-node.ts';

/** What the inspection's script would print on a node with this summary. The kernel's part is made up. */
export function inspectionOf(node: ReplayedNode): string {
  const { node: stats, pods } = node.summary();
  const { availableBytes = 0, workingSetBytes = 0 } = stats.memory;
  const kib = (bytes = 0): number => Math.round(bytes / 1024);
  const anonymous = (name: string): number =>
    kib(stats.systemContainers?.find((each) => each.name === name)?.memory?.rssBytes);
  return [
    `MemTotal: ${kib(availableBytes + workingSetBytes)} kB`,
    `MemAvailable: ${kib(availableBytes)} kB`,
    `Shmem: ${kib(4 * MIB)} kB`,
    `SUnreclaim: ${kib(60 * MIB)} kB`,
    'COUNT RSSANON UNIT COMMAND',
    `${pods.length} ${kib(sumBy(pods, (pod) => pod.memory?.workingSetBytes ?? 0))} kubepods.slice -`,
    `1 ${anonymous('kubelet')} kubelet.service kubelet`,
    `1 ${anonymous('runtime') || kib(40 * MIB)} containerd.service containerd`,
    ...Object.entries(node.spec.unitBytes ?? {}).map(
      ([name, bytes]) => `1 ${kib(bytes)} ${name}.service ${name}`,
    ),
    '',
  ].join('\n');
}
