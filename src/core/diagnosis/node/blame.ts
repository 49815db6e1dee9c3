// Which holder is why a node is short of memory: the one that grew, or else the one that is too large.
import { minBy } from 'es-toolkit/array';
import { sum } from 'es-toolkit/math';
import type { Account } from '../../node/account.ts';
import type { PodIncident } from '../../node/pod-incidents.ts';
import type { Snapshot } from '../../node/snapshot.ts';
import { stemOf } from '../../node/system-pods.ts';
import { hasSameParts } from './accounts.ts';
import { isNearlyFull, roomsIn, usedIn } from './room.ts';
import { isOfPods, leaderOf, type Scored, type Share, sharesIn, sizeIn } from './shares.ts';
import { BLAME, SHORTAGE } from './shortage-thresholds.ts';

/** A node at the height of its shortage. */
export interface Scene {
  readonly account: Account;
  readonly shares: readonly Share[];
  /** Where the run-up began, if one was seen. */
  readonly from: Account | undefined;
  /** What was in use then and belongs to no known holder. */
  readonly missingBytes: number;
}

export function sceneNow(
  accounts: readonly Account[],
  account: Account,
  snapshot: Snapshot,
): Scene {
  const shares = sharesIn(account, snapshot);
  return { account, shares, from: runUpTo(accounts, account), missingBytes: 0 };
}

/**
 * An eviction removes the evidence. So each holder counts with the most that is known of it: from
 * the last account before, the first after, or the evicted pod's own message.
 */
export function sceneOfEviction(
  accounts: readonly Account[],
  { atMs, lost }: { readonly atMs: number; readonly lost: readonly PodIncident[] },
  snapshot: Snapshot,
): Scene | null {
  const before = accounts.findLast(
    (each) => each.atMs < atMs && atMs - each.atMs <= SHORTAGE.currentAccountMs,
  );
  const after = accounts.find((each) => each.atMs >= atMs) ?? before;
  if (!after) return null;
  const remaining = sharesIn(after, snapshot).filter(({ startMs }) => (startMs ?? 0) <= atMs);
  const evicted = lost.flatMap(({ pod, usedBytes, facts }): Share[] =>
    usedBytes ? [{ part: 'pod', kind: 'pod', name: pod, bytes: usedBytes, pod: facts }] : [],
  );
  const isGone = ({ name }: Share): boolean =>
    !after.largest?.some(
      (pod) =>
        pod.name === name && (after === before || (pod.startMs ?? 0) <= (before?.atMs ?? atMs)),
    );
  const merged = largestOfEach([
    ...(before ? sharesIn(before, snapshot) : []),
    ...remaining,
    ...evicted,
  ]);
  const freed = (share: Share): number => {
    const left = remaining.find(
      ({ part, name }) => part === share.part && (part !== 'pod' || name === share.name),
    );
    return share.part === 'workloads' || (!left && !isGone(share))
      ? 0
      : share.bytes - (left?.bytes ?? 0);
  };
  const podsBytes =
    sum(merged.filter(isOfPods).map(freed)) +
    sum(remaining.map((each) => (each.part === 'workloads' ? each.bytes : 0)));
  const shares = merged.map((share) => {
    if (share.part === 'workloads') return { ...share, bytes: Math.max(share.bytes, podsBytes) };
    return share.part === 'pod' && isGone(share) ? { ...share, isGone: true } : share;
  });
  const headroomBytes = roomsIn(after, snapshot)[0]?.headroomBytes ?? 0;
  const account = before ?? after;
  return {
    account,
    shares,
    from: before && runUpTo(accounts, before),
    missingBytes: headroomBytes - sum(merged.map(freed)),
  };
}

function largestOfEach(shares: readonly Share[]): Share[] {
  const byKey = new Map<string, Share>();
  for (const share of shares) {
    const key = share.part === 'pod' ? `pod ${share.name}` : String(share.part);
    const known = byKey.get(key) ?? share;
    const larger = known.bytes > share.bytes ? known : share;
    const pod = (known.pod ?? share.pod) && { ...share.pod, ...known.pod };
    // Only some accounts have the size of tmpfs.
    const kind =
      [larger, known, share].find((each) => each.kind !== 'unaccounted')?.kind ?? 'unaccounted';
    byKey.set(key, { ...larger, kind, pod });
  }
  return [...byKey.values()];
}

function runUpTo(accounts: readonly Account[], last: Account): Account | undefined {
  const isWithin = (each: Account): boolean =>
    each.atMs <= last.atMs && last.atMs - each.atMs <= BLAME.runUpMs && hasSameParts(each, last);
  return minBy(accounts.filter(isWithin), usedIn);
}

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
  const leader =
    grown ?? (largest && largest.score >= BLAME.bystanderShare * sizeBytes ? largest : undefined);
  if (!leader)
    return missingBytes < BLAME.bystanderShare * sizeBytes
      ? withinRequests(scene, snapshot)
      : undefined;
  // A pod that is gone may have grown a lot since its last account. What is still there has not.
  return leader.score >= missingBytes / (leader.share.isGone ? 4 : 1) ? leader.share : undefined;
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
