// Who held what when a node was at its fullest.
import { minBy } from 'es-toolkit/array';
import { sum } from 'es-toolkit/math';
import type { Account } from '../../node/account.ts';
import type { PodIncident } from '../../node/pod-incidents.ts';
import type { Snapshot } from '../../node/snapshot.ts';
import { hasSameParts } from './accounts.ts';
import { roomsIn, usedIn } from './room.ts';
import { isOfPods, type Share, sharesIn } from './shares.ts';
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
    byKey.set(key, { ...larger, kind, pod, startMs: known.startMs });
  }
  return [...byKey.values()];
}

function runUpTo(accounts: readonly Account[], last: Account): Account | undefined {
  const isWithin = (each: Account): boolean =>
    each.atMs <= last.atMs && last.atMs - each.atMs <= BLAME.runUpMs && hasSameParts(each, last);
  return minBy(accounts.filter(isWithin), usedIn);
}
