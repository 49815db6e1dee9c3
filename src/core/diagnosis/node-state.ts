import { toAccount } from '../node/divide-memory.ts';
import type { Evidence } from '../node/evidence.ts';
import type { MemoryUser, NodeMemoryState } from '../node/node-memory.ts';
import type { Snapshot } from '../node/snapshot.ts';
import { hostOf } from './node/room.ts';

const TOP_USERS = 3;

export function nodeMemoryOf(snapshot: Snapshot): NodeMemoryState {
  const { node, memory } = snapshot;
  const host = hostOf(snapshot);
  // A working set has some of the host's cache in it already, so the two sources are not mixed.
  const { availableBytes, cacheBytes } = memory ?? host;
  return {
    capacityBytes: capacityOf(snapshot) ?? host.totalBytes ?? null,
    availableBytes: availableBytes ?? host.availableBytes ?? null,
    pressure: node?.memoryPressure ?? null,
    ...(cacheBytes && { cacheBytes }),
    topUsers: usersOf(snapshot)
      .filter(({ bytes }) => bytes > 0)
      .sort((a, b) => b.bytes - a.bytes)
      .slice(0, TOP_USERS),
  };
}

function capacityOf({ node, memory }: Snapshot): number | undefined {
  const { availableBytes = null, workingSetBytes = null } = memory ?? {};
  const isMeasured = availableBytes !== null && workingSetBytes !== null;
  return node?.capacityBytes ?? (isMeasured ? availableBytes + workingSetBytes : undefined);
}

function usersOf(snapshot: Snapshot): MemoryUser[] {
  const account = toAccount(snapshot);
  const hostBytes = account?.restAnonymousBytes ?? 0;
  return [
    ...(snapshot.memory?.pods ?? [])
      .slice(0, TOP_USERS)
      .map(({ name, bytes }) => ({ name, bytes })),
    { name: 'the container runtime', bytes: account?.bytes.runtime ?? 0 },
    { name: 'host processes', bytes: hostBytes },
    { name: 'not accounted for', bytes: (account?.bytes.rest ?? 0) - hostBytes },
  ];
}

export function nodeMemoryEvidence(memory: NodeMemoryState): Evidence[] {
  const isKnown = memory.availableBytes !== null || memory.pressure !== null;
  return isKnown ? [{ kind: 'node-memory', memory }] : [];
}
