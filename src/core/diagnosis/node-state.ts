import { sum } from 'es-toolkit/math';
import type { Advice } from '../node/advice.ts';
import { toAccount } from '../node/divide-memory.ts';
import type { Evidence } from '../node/evidence.ts';
import {
  HOST_USER,
  type MemoryUser,
  type NodeMemoryState,
  RUNTIME_USER,
} from '../node/node-memory.ts';
import type { Snapshot } from '../node/snapshot.ts';
import type { Finding } from './finding.ts';
import type { Subject } from './subject.ts';
import { NODE_MEMORY } from './thresholds.ts';

const TOP_USERS = 3;

export function nodeMemoryOf(snapshot: Snapshot): NodeMemoryState {
  const { node, memory } = snapshot;
  const availableBytes = memory?.availableBytes ?? null;
  const usedBytes = memory?.workingSetBytes ?? null;
  const measuredBytes =
    availableBytes === null || usedBytes === null ? null : availableBytes + usedBytes;
  return {
    capacityBytes: node?.capacityBytes ?? measuredBytes ?? snapshot.host?.totalBytes ?? null,
    availableBytes,
    pressure: node?.memoryPressure ?? null,
    topUsers: usersOf(snapshot)
      .filter(({ bytes }) => bytes > 0)
      .sort((a, b) => b.bytes - a.bytes)
      .slice(0, TOP_USERS),
  };
}

function usersOf(snapshot: Snapshot): MemoryUser[] {
  const { runtime, rest } = toAccount(snapshot)?.bytes ?? {};
  return [
    ...(snapshot.memory?.pods ?? [])
      .slice(0, TOP_USERS)
      .map(({ name, bytes }) => ({ name, bytes })),
    { name: RUNTIME_USER, bytes: runtime ?? 0 },
    { name: HOST_USER, bytes: rest ?? 0 },
  ];
}

export function nodeMemoryEvidence(memory: NodeMemoryState): Evidence[] {
  const isKnown = memory.availableBytes !== null || memory.pressure !== null;
  return isKnown ? [{ kind: 'node-memory', memory }] : [];
}

/** For a node that is short of memory, when the subject is healthy or too small to be the reason. */
export function bystanderAdvice(
  { now, snapshot }: Subject,
  { pressure, availableBytes, capacityBytes, topUsers }: NodeMemoryState,
  lead: Finding | undefined,
): Advice[] {
  const isBelow = (bytes: number | null, share: number): boolean =>
    (bytes ?? Infinity) < share * (capacityBytes ?? 0);
  const isShort = pressure === true || isBelow(availableBytes, NODE_MEMORY.shortBelowShare);
  const isBystander = !lead || isBelow(now.rssBytes, NODE_MEMORY.bystanderBelowShare);
  if (!isShort || !isBystander) return [];
  // On a node that is simply full, the host is larger than any one pod and yet not the reason.
  const pods = snapshot.memory?.pods ?? [];
  const isFull = sum(pods.map(({ bytes }) => bytes)) > (topUsers[0]?.bytes ?? 0);
  return [{ kind: 'look-elsewhere', largest: (isFull ? pods[0] : topUsers[0]) ?? null }];
}
