import type { MemoryUser } from '../cluster/node-memory.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { formatBytes } from '../units.ts';
import type { NodeMemoryState, Note } from './diagnosis.ts';
import { sum } from './statistics.ts';
import { code } from './wording.ts';

const TOP_USERS = 3;
const UNACCOUNTED = 'host processes';
const SYSTEM_NAMES = new Map([
  ['runtime', 'the container runtime'],
  ['misc', 'system services'],
]);

export function nodeMemoryOf(snapshot: Snapshot): NodeMemoryState {
  const { node, memory } = snapshot;
  const availableBytes = memory?.availableBytes ?? null;
  const usedBytes = memory?.workingSetBytes ?? null;
  const measuredBytes =
    availableBytes === null || usedBytes === null ? null : availableBytes + usedBytes;
  return {
    capacityBytes: node?.capacityBytes ?? measuredBytes,
    availableBytes,
    pressure: node?.memoryPressure ?? null,
    topUsers: usersOf(snapshot)
      .filter(({ bytes }) => bytes > 0)
      .sort((a, b) => b.bytes - a.bytes)
      .slice(0, TOP_USERS),
  };
}

function usersOf({ memory, reading }: Snapshot): MemoryUser[] {
  if (!memory) return [];
  const group = (name: string): number | undefined =>
    memory.system.find((user) => user.name === name)?.bytes;
  const services = memory.system
    .filter(({ name }) => name !== 'kubelet' && name !== 'pods')
    .map(({ name, bytes }) => ({ name: SYSTEM_NAMES.get(name) ?? name, bytes }));
  const podBytes = Math.max(group('pods') ?? 0, sum(memory.pods.map(({ bytes }) => bytes)));
  const accounted =
    podBytes +
    (group('kubelet') ?? reading?.rssBytes ?? 0) +
    sum(services.map(({ bytes }) => bytes));
  // A source that lists no pods has not shown that the rest is outside them.
  const restBytes = podBytes > 0 ? (memory.workingSetBytes ?? 0) - accounted : 0;
  return [...memory.pods, ...services, { name: UNACCOUNTED, bytes: restBytes }];
}

export function isShortOfMemory({
  pressure,
  availableBytes,
  capacityBytes,
}: NodeMemoryState): boolean {
  return pressure === true || (availableBytes ?? Infinity) < 0.1 * (capacityBytes ?? 0);
}

export function nodeMemoryNote(state: NodeMemoryState): Note | null {
  const { availableBytes, capacityBytes, pressure } = state;
  const capacity = capacityBytes === null ? '' : ` of ${formatBytes(capacityBytes)}`;
  const facts = [
    availableBytes !== null && `has ${formatBytes(availableBytes)}${capacity} available`,
    pressure !== null && `reports ${pressure ? '' : 'no '}memory pressure`,
  ].filter(Boolean);
  if (facts.length === 0) return null;
  return { code: 'node-memory', text: `The node ${facts.join(' and ')}.${usersSentence(state)}` };
}

/** For the person who was paged about evictions and came to the wrong suspect. */
export function lookElsewhere({ topUsers: [largest] }: NodeMemoryState): Note {
  const next = largest
    ? `Start with the largest user, ${userText(largest)}.`
    : 'See who uses the memory with `kubectl top pods -A --sort-by=memory`.';
  return { code: 'look-elsewhere', text: `Restarting the kubelet would free little. ${next}` };
}

function usersSentence({ topUsers }: NodeMemoryState): string {
  if (topUsers.length === 0) return '';
  return ` Largest users besides the kubelet: ${topUsers.map(userText).join(', ')}.`;
}

function userText({ name, bytes }: MemoryUser): string {
  return `${name.includes('/') ? code(name) : name} (${formatBytes(bytes)})`;
}
