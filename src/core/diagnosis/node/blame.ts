// Which holder is why a node is short of memory: the one that grew, or else the one that is too large.
import { sum } from 'es-toolkit/math';
import type { Account } from '../../node/account.ts';
import type { Snapshot } from '../../node/snapshot.ts';
import { stemOf } from '../../node/system-pods.ts';
import { isNearlyFull, roomsIn, usedIn } from './room.ts';
import type { Scene } from './scene.ts';
import { isOfPods, leaderOf, type Scored, type Share, sizeIn } from './shares.ts';
import { BLAME } from './shortage-thresholds.ts';

/** Undefined where no holder explains the shortage. */
export function blame(scene: Scene, snapshot: Snapshot): Share | undefined {
  const { account, missingBytes } = scene;
  const rooms = roomsIn(account, snapshot);
  const sizeBytes = rooms.at(-1)?.sizeBytes ?? usedIn(account);
  // Nothing outside the pods counts towards their own limit.
  const isPodsLimit = rooms.length > 1 && rooms.slice(1).every((node) => !isNearlyFull(node));
  const shares = scene.shares.filter((share) => !isPodsLimit || isOfPods(share));
  const largest = leaderOf(
    shares.map((share) => ({ share, score: excessOf(share, account, sizeBytes) })),
  );
  const isGiant =
    largest && !isOfPods(largest.share) && largest.score >= BLAME.giantShare * sizeBytes;
  const grown = isGiant ? undefined : leaderByGain({ ...scene, shares }, sizeBytes);
  const leastBytes = BLAME.bystanderShare * sizeBytes;
  const isMuchMissing = missingBytes >= leastBytes;
  const isSuspect =
    largest && largest.score >= leastBytes && !(isMuchMissing && hasStayed(largest.share, scene));
  const leader = grown ?? (isSuspect ? largest : undefined);
  if (!leader) return isMuchMissing ? undefined : withinRequests(scene, snapshot);
  return outweighs(leader, missingBytes) ? leader.share : undefined;
}

/** Memory that has come and gone was not that of a pod that is still there, nor of pods that were seen level. */
function hasStayed({ kind, isGone }: Share, { from }: Scene): boolean {
  return kind === 'pod' ? !isGone : kind === 'workloads' && from !== undefined;
}

/** A pod that is gone may have grown a lot since its last account. What is still there has not. */
function outweighs({ share, score }: Scored, missingBytes: number): boolean {
  return score >= missingBytes / (share.isGone ? 4 : 1);
}

function requestOf({ kind, pod }: Share, { requestedBytes }: Account): number | undefined {
  return kind === 'workloads' ? requestedBytes : pod?.requestBytes;
}

/** What a holder has beyond its due. Pods whose requests are not known are taken to be due half. */
function excessOf(share: Share, account: Account, sizeBytes: number): number {
  const { kind, bytes } = share;
  if (isOfPods(share)) return bytes - (requestOf(share, account) ?? bytes / 2);
  if (kind === 'cache' || kind === 'unaccounted') return bytes - BLAME.usualCacheShare * sizeBytes;
  return bytes - BLAME.usual.bytes - BLAME.usual.bytesPerPod * account.pods;
}

/** A pod that grows within its request takes only what it was promised. */
function leaderByGain({ shares, from, account }: Scene, sizeBytes: number): Scored | undefined {
  if (!from) return undefined;
  // A pod that took another's place in a deployment has gained only what it has beyond that one.
  const replaced = ({ part, name }: Share): number[] =>
    (from.largest ?? []).flatMap((pod) =>
      part === 'pod' &&
      stemOf(pod.name) === stemOf(name ?? '') &&
      !shares.some((each) => each.name === pod.name)
        ? pod.bytes
        : [],
    );
  const gainOf = (share: Share): number =>
    share.bytes - Math.max(sizeIn(from, share), ...replaced(share));
  const totalBytes = sum(shares.filter(({ part }) => part !== 'pod').map(gainOf));
  const leader = leaderOf(
    shares.map((share) => ({
      share,
      score: Math.min(gainOf(share), share.bytes - (requestOf(share, account) ?? 0)),
    })),
  );
  const explains =
    totalBytes >= BLAME.runUpShare * sizeBytes &&
    (leader?.score ?? 0) >= BLAME.leadingShare * totalBytes;
  return explains ? leader : undefined;
}

/** Nobody has more than is usual or was promised. Then either too much was promised, or the node is just full. */
function withinRequests({ shares, account }: Scene, { config }: Snapshot): Share | undefined {
  const bytes = sum(shares.filter((share) => !isOfPods(share)).map((share) => share.bytes));
  const reservedBytes = config?.reserved && config.reserved.kubeBytes + config.reserved.systemBytes;
  const isTooSmall =
    account.requestedBytes !== undefined && reservedBytes !== undefined && reservedBytes < bytes;
  return isTooSmall
    ? { part: null, kind: 'reservation', name: null, bytes, reservedBytes }
    : shares.find(({ kind }) => kind === 'workloads');
}
