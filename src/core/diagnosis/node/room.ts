import type { Account } from '../../node/account.ts';
import type { HostMemory } from '../../node/host-memory.ts';
import { evictionThresholdOf } from '../../node/kubelet-config.ts';
import type { Snapshot } from '../../node/snapshot.ts';
import { SHORTAGE } from './shortage-thresholds.ts';

/** How near memory is to one of the two limits that evict: the node's size, or that of all its pods. */
export interface Room {
  readonly isOfPods: boolean;
  readonly sizeBytes: number;
  readonly usedShare: number;
  /** What can still be taken before pods are evicted. */
  readonly headroomBytes: number;
}

type Setting = Pick<Snapshot, 'config' | 'node'>;

function roomOf(
  setting: Setting,
  usedBytes: number,
  availableBytes: number,
  isOfPods = false,
): Room {
  const sizeBytes = usedBytes + availableBytes;
  const threshold = evictionThresholdOf(setting.config, setting.node?.capacityBytes ?? sizeBytes);
  const headroomBytes = Math.max(0, availableBytes - threshold.bytes);
  return { isOfPods, sizeBytes, usedShare: usedBytes / sizeBytes, headroomBytes };
}

/** The tightest first. */
export function roomsIn(account: Account, setting: Setting): Room[] {
  const { availableBytes, podsAvailableBytes } = account;
  const node = availableBytes === null ? [] : [roomOf(setting, usedIn(account), availableBytes)];
  if (podsAvailableBytes === undefined) return node;
  const pods = roomOf(setting, podsIn(account), podsAvailableBytes, true);
  // Pods use up both, so their own limit matters only where it comes first.
  return pods.headroomBytes < (node[0]?.headroomBytes ?? Infinity) ? [pods, ...node] : node;
}

/** The rooms as they will be once the kernel has dropped the files that it can, which it does in time. */
export function solidRoomsIn(account: Account, setting: Setting): Room[] {
  const { bytes, availableBytes, podsAvailableBytes, anonymousBytes, tmpfsBytes } = account;
  if (availableBytes === null || anonymousBytes === undefined || tmpfsBytes === undefined)
    return roomsIn(account, setting);
  const cacheBytes = Math.max(
    0,
    usedIn(account) - anonymousBytes - tmpfsBytes - SHORTAGE.keptCacheBytes,
  );
  const outside = Number(bytes.rest) - Number(account.restAnonymousBytes);
  const ofPods = Math.max(0, cacheBytes - outside);
  const solid = {
    ...account,
    availableBytes: availableBytes + cacheBytes,
    podsAvailableBytes: podsAvailableBytes === undefined ? undefined : podsAvailableBytes + ofPods,
    bytes: {
      ...bytes,
      workloads: Number(bytes.workloads) - ofPods,
      rest: Number(bytes.rest) - cacheBytes + ofPods,
    },
  };
  return roomsIn(solid, setting);
}

export function podsIn({ bytes }: Account): number {
  return Number(bytes.systemPods) + Number(bytes.workloads);
}

export function usedIn(account: Account): number {
  const { bytes } = account;
  return Number(bytes.kubelet) + Number(bytes.runtime) + podsIn(account) + Number(bytes.rest);
}

/** The fullest that any source shows. A leak in the kernel shows only in the host's own figure. */
export function fullestRoom(snapshot: Snapshot, account: Account | null): Room | undefined {
  const rooms = account ? roomsIn(account, snapshot) : [];
  const { workingSetBytes, availableBytes = null } = snapshot.memory ?? {};
  if (!account && workingSetBytes && availableBytes !== null)
    rooms.push(roomOf(snapshot, workingSetBytes, availableBytes));
  const host = hostOf(snapshot);
  if (host.totalBytes && host.availableBytes !== undefined)
    rooms.push(roomOf(snapshot, host.totalBytes - host.availableBytes, host.availableBytes));
  return rooms.sort((a, b) => b.usedShare - a.usedShare)[0];
}

export function isNearlyFull({ usedShare, headroomBytes, sizeBytes }: Room): boolean {
  return usedShare >= SHORTAGE.fullShare || headroomBytes < SHORTAGE.lastHeadroomShare * sizeBytes;
}

/** A node in a container, as with kind, reads the `/proc/meminfo` of a larger machine than itself. */
export function hostOf({ host = {}, node }: Snapshot): HostMemory {
  const isOfThisNode = (host.totalBytes ?? 0) <= 1.1 * (node?.capacityBytes ?? Infinity);
  return isOfThisNode ? host : { holders: host.holders };
}
