import type { Advice } from '../model/advice.ts';
import type { Evidence } from '../model/evidence.ts';
import type { MemoryUser, NodeMemoryState } from '../model/node-memory.ts';
import type { Finding } from './finding.ts';
import { sum } from './statistics.ts';
import type { Subject } from './subject.ts';
import { NODE_MEMORY } from './thresholds.ts';

const TOP_USERS = 3;
const UNACCOUNTED = 'host processes';
const SYSTEM_NAMES = new Map([
  ['runtime', 'the container runtime'],
  ['misc', 'system services'],
]);

export function nodeMemoryOf(subject: Subject): NodeMemoryState {
  const { node, memory } = subject.snapshot;
  const availableBytes = memory?.availableBytes ?? null;
  const usedBytes = memory?.workingSetBytes ?? null;
  const measuredBytes =
    availableBytes === null || usedBytes === null ? null : availableBytes + usedBytes;
  return {
    capacityBytes: node?.capacityBytes ?? measuredBytes,
    availableBytes,
    pressure: node?.memoryPressure ?? null,
    topUsers: usersOf(subject)
      .filter(({ bytes }) => bytes > 0)
      .sort((a, b) => b.bytes - a.bytes)
      .slice(0, TOP_USERS),
  };
}

function usersOf({ spec, snapshot: { memory, reading } }: Subject): MemoryUser[] {
  if (!memory) return [];
  const group = (name: string | null): number | undefined =>
    memory.system.find((user) => user.name === name)?.bytes;
  const services = memory.system
    .filter(({ name }) => name !== spec.systemContainer && name !== 'pods')
    .map(({ name, bytes }) => ({ name: SYSTEM_NAMES.get(name) ?? name, bytes }));
  const podBytes = Math.max(group('pods') ?? 0, sum(memory.pods.map(({ bytes }) => bytes)));
  const accounted =
    podBytes +
    (group(spec.systemContainer) ?? reading?.rssBytes ?? 0) +
    sum(services.map(({ bytes }) => bytes));
  // A source that lists no pods has not shown that the rest is outside them.
  const restBytes = podBytes > 0 ? (memory.workingSetBytes ?? 0) - accounted : 0;
  return [...memory.pods, ...services, { name: UNACCOUNTED, bytes: restBytes }];
}

export function nodeMemoryEvidence(memory: NodeMemoryState): Evidence[] {
  const isKnown = memory.availableBytes !== null || memory.pressure !== null;
  return isKnown ? [{ kind: 'node-memory', memory }] : [];
}

/** For a node that is short of memory, when the subject is healthy or too small to be the reason. */
export function bystanderAdvice(
  { now }: Subject,
  { pressure, availableBytes, capacityBytes, topUsers }: NodeMemoryState,
  lead: Finding | undefined,
): Advice[] {
  const isBelow = (bytes: number | null, share: number): boolean =>
    (bytes ?? Infinity) < share * (capacityBytes ?? 0);
  const isShort = pressure === true || isBelow(availableBytes, NODE_MEMORY.shortBelowShare);
  const isBystander = !lead || isBelow(now.rssBytes, NODE_MEMORY.bystanderBelowShare);
  return isShort && isBystander ? [{ kind: 'look-elsewhere', largest: topUsers[0] ?? null }] : [];
}
