// Whether a node is on its way to evictions. Each holder is followed apart from the rest, so that
// jobs that come and go do not hide one that grows.
import { minBy } from 'es-toolkit/array';
import { sum } from 'es-toolkit/math';
import type { Account } from '../../node/account.ts';
import type { Diagnosis } from '../../node/diagnosis.ts';
import { isCauseOf } from '../../node/node-cause.ts';
import type { Snapshot } from '../../node/snapshot.ts';
import { FORECAST_ACCOUNTS, hasSameParts } from './accounts.ts';
import { isNearlyFull, type Room, roomsIn, usedIn } from './room.ts';
import { isOfPods, leaderOf, type Share, sharesIn, sizeIn } from './shares.ts';
import { FILLING } from './shortage-thresholds.ts';

export interface Filling {
  readonly room: Room;
  readonly leader: Share;
  /** The account at which the growth that was measured begins. */
  readonly from: Account;
  readonly bytesPerMs: number;
  /** Until evictions, from the latest account, which is this old. */
  readonly leftMs: number;
  readonly ageMs: number;
  readonly isUrgent: boolean;
}

/** A holder that grows steadily. Its score is its pace, in bytes a millisecond. */
interface Grower {
  readonly share: Share;
  readonly score: number;
}

/** The most pressing forecast that any span supports. `all` is oldest first. */
export function fillingOf(
  all: readonly Account[],
  snapshot: Snapshot,
  verdicts: readonly Diagnosis[],
): Filling | undefined {
  const now = all.at(-1);
  if (!now) return undefined;
  const accounts = all.slice(all.findLastIndex((each) => !hasSameParts(each, now)) + 1);
  const shares = sharesIn(now, snapshot);
  const found = spansOf(accounts, now).flatMap((span) => {
    const growers = growersOver(span, shares);
    return roomsIn(now, snapshot).flatMap((room) => {
      const takers = growers.filter(({ share }) => !room.isOfPods || isOfPods(share));
      return forecast(room, takers, span) ?? [];
    });
  });
  const [first] = found.sort(
    (a, b) => Number(b.isUrgent) - Number(a.isUrgent) || a.leftMs - b.leftMs,
  );
  // A leak has a forecast and an alert of its own, from a longer history.
  if (
    !first ||
    verdicts.some((each) => each.leak && each.forecast && isCauseOf(first.leader, each.component))
  )
    return undefined;
  return { ...first, ageMs: Math.max(0, (snapshot.observedAtMs ?? 0) - now.atMs) };
}

/** Four accounts that cut a span into thirds. */
type Span = readonly [Account, Account, Account, Account];

function spansOf(accounts: readonly Account[], now: Account): Span[] {
  const nearest = (agoMs: number): Account =>
    minBy(accounts, ({ atMs }) => Math.abs(now.atMs - agoMs - atMs)) ?? now;
  const longer = FILLING.spansMs.map((ms) =>
    [3, 2, 1, 0].map((thirds) => nearest((ms * thirds) / 3)),
  );
  return [accounts.slice(-FORECAST_ACCOUNTS), ...longer].filter(
    (span): span is [...Span] => new Set(span).size === FORECAST_ACCOUNTS,
  );
}

/** The pace over the last two thirds; zero unless it is steady. The first may hold the growth's start. */
function steadyPace([a, b, c, d]: Span, sizeOf: (account: Account) => number): number {
  const pace = (from: Account, to: Account): number =>
    (sizeOf(to) - sizeOf(from)) / (to.atMs - from.atMs);
  const [middle, last] = [pace(b, c), pace(c, d)];
  const isSteady =
    pace(a, b) > 0 && last >= FILLING.keptPace * middle && middle >= FILLING.evenPace * last;
  return isSteady ? Math.max(0, pace(b, d)) : 0;
}

/** They do not overlap: `workloads` has only what the pods that grow by themselves leave. */
function growersOver(span: Span, shares: readonly Share[]): Grower[] {
  const paceOf = (share: Share): number => steadyPace(span, (account) => sizeIn(account, share));
  const paced = shares.map((share) => ({ share, score: paceOf(share) }));
  const podsPace = sum(paced.map(({ share, score }) => (share.kind === 'pod' ? score : 0)));
  const own = paced.map(({ share, score }) => ({
    share,
    score: share.kind === 'workloads' ? Math.max(0, score - podsPace) : score,
  }));
  return isOnlyCache(span) ? [] : own.filter(({ share }) => share.kind !== 'cache');
}

/** A working set has the files that are in use, which the kernel drops before anything is evicted. */
function isOnlyCache([, from, , now]: Span): boolean {
  const { anonymousBytes, tmpfsBytes } = now;
  if (anonymousBytes === undefined || from.anonymousBytes === undefined || tmpfsBytes === undefined)
    return false;
  const solidGain = anonymousBytes - from.anonymousBytes + tmpfsBytes - (from.tmpfsBytes ?? 0);
  const cacheGain = usedIn(now) - usedIn(from) - solidGain;
  return cacheGain > 2 * Math.abs(solidGain);
}

function forecast(
  room: Room,
  growers: readonly Grower[],
  span: Span,
): Omit<Filling, 'ageMs'> | null {
  const [from, , , now] = span;
  // A pod that reaches its own limit is killed, and takes no more from the node.
  const takenIn = (ms: number): number =>
    sum(
      growers.map(({ share, score }) =>
        Math.min(score * ms, (share.pod?.limitBytes ?? Infinity) - share.bytes),
      ),
    );
  const spanMs = now.atMs - from.atMs;
  const reachMs = FILLING.reach * spanMs;
  const leader = leaderAmong(growers, span);
  if (!leader || takenIn(reachMs) <= room.headroomBytes) return null;
  const pageWithinMs = isNearlyFull(room)
    ? Math.max(FILLING.pageWithinMs, FILLING.pageSpanShare * spanMs)
    : FILLING.lastChanceMs;
  const bytesPerMs = sum(growers.map(({ score }) => score));
  return {
    room,
    leader,
    from,
    bytesPerMs,
    leftMs: room.headroomBytes / bytesPerMs,
    isUrgent: takenIn(pageWithinMs) > room.headroomBytes,
  };
}

/** Where the pods together grow, the one that has gained the most of that need not be steady itself. */
function leaderAmong(growers: readonly Grower[], [, from, , now]: Span): Share | undefined {
  const podsPace = sum(growers.map(({ share, score }) => (isOfPods(share) ? score : 0)));
  const scoreOf = ({ share, score }: Grower): number => {
    if (share.kind === 'workloads') return podsPace;
    const pace = (share.bytes - sizeIn(from, share)) / (now.atMs - from.atMs);
    return share.kind === 'pod' && score === 0 && pace <= 2 * podsPace
      ? Math.min(pace, podsPace)
      : score;
  };
  return leaderOf(growers.map((each) => ({ ...each, score: scoreOf(each) })))?.share;
}
