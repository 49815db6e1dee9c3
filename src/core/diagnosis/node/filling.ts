// Whether a node is on its way to evictions, and whether that is sure enough to wake someone.
import { sum } from 'es-toolkit/math';
import type { Account } from '../../node/account.ts';
import type { Snapshot } from '../../node/snapshot.ts';
import { isYoung, type SteadyGrowth, steadyGrowthIn } from './growers.ts';
import { isNearlyFull, type Room, solidRoomsIn } from './room.ts';
import { isOfPods, type Scored, type Share } from './shares.ts';
import { FILLING } from './shortage-thresholds.ts';

export interface Filling {
  readonly room: Room;
  /** Absent where the pods together grow, or a job does: that may be only what came on top of the cause. */
  readonly leader: Share | undefined;
  /** It is no job and no busy hour. */
  readonly isTrusted: boolean;
  /** The account at which the growth that was measured begins. */
  readonly from: Account;
  readonly bytesPerMs: number;
  /** When evictions begin. */
  readonly earliestAtMs: number;
  readonly latestAtMs: number;
  /** `soon` is near evictions, but by growth that mostly ends by itself, so it wakes nobody. */
  readonly urgency: 'page' | 'soon' | 'later';
}

/** The most pressing forecast that any span supports. `all` is oldest first. */
export function fillingOf(all: readonly Account[], snapshot: Snapshot): Filling | undefined {
  const now = all.at(-1);
  if (!now) return undefined;
  const rooms = solidRoomsIn(now, snapshot);
  const found = steadyGrowthIn(all, now, snapshot).flatMap((growth) =>
    rooms.flatMap((room) => forecast(room, growth) ?? []),
  );
  const rank = ({ urgency, leader }: Filling): number =>
    ({ page: 4, soon: 2, later: 0 })[urgency] + Number(!!leader);
  return found.sort((a, b) => rank(b) - rank(a) || a.latestAtMs - b.latestAtMs)[0];
}

function forecast(
  room: Room,
  { span, growers: all, isTrusted, swingBytes }: SteadyGrowth,
): Filling | null {
  const [from, , , now] = span;
  const growers = all.filter(({ share }) => !room.isOfPods || isOfPods(share));
  const leastBytes = Math.max(
    room.headroomBytes - swingBytes,
    FILLING.leastHeadroomShare * room.headroomBytes,
  );
  // A pod that reaches its own limit is killed, and takes no more from the node.
  const evictsWithin = (ms: number): boolean =>
    sum(
      growers.map(({ share, score }) =>
        Math.min(score * ms, (share.pod?.limitBytes ?? Infinity) - share.bytes),
      ),
    ) > leastBytes;
  const spanMs = now.atMs - from.atMs;
  if (!evictsWithin(FILLING.reach * spanMs)) return null;
  const trustedMs = isNearlyFull(room) ? FILLING.reach * spanMs : FILLING.pageSpanShare * spanMs;
  const isNear = evictsWithin(
    isTrusted ? Math.max(FILLING.pageWithinMs, trustedMs) : FILLING.lastChanceMs,
  );
  const ofYoung = growers.filter(({ share }) => isYoung(share, from));
  const beyond = [
    // Jobs often overlap, so young pods must take twice as much together as one alone.
    sum(ofYoung.map((each) => each.beyondBytes)) / 2,
    ...growers.map((each) => each.beyondBytes),
  ];
  const isGiant = Math.max(...beyond) >= FILLING.giantShare * room.sizeBytes;
  const bytesPerMs = sum(growers.map(({ score }) => score));
  return {
    room,
    leader: isTrusted ? ownerOf(growers) : undefined,
    isTrusted,
    from,
    bytesPerMs,
    earliestAtMs: now.atMs + leastBytes / (bytesPerMs * (1 + FILLING.spread)),
    latestAtMs: now.atMs + room.headroomBytes / (bytesPerMs * (1 - FILLING.spread)),
    urgency: isNear ? (isTrusted || isGiant ? 'page' : 'soon') : 'later',
  };
}

/** One that has most of the growth. */
function ownerOf(growers: readonly Scored[]): Share | undefined {
  const total = sum(growers.map(({ score }) => score));
  return growers.find(({ share, score }) => share.kind !== 'workloads' && score > total / 2)?.share;
}
