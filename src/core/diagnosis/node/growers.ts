// What grows steadily on a node. Each holder is followed apart from the rest, so that jobs that
// come and go do not hide one that grows.
import { minBy } from 'es-toolkit/array';
import { sum } from 'es-toolkit/math';
import type { Account } from '../../node/account.ts';
import type { Snapshot } from '../../node/snapshot.ts';
import { DAY_MS } from '../../node/units.ts';
import { FORECAST_ACCOUNTS, hasSameParts, MIN_SPACING_MS } from './accounts.ts';
import { podsIn, usedIn } from './room.ts';
import { isOfPods, type Scored, type Share, sharesIn, sizeIn } from './shares.ts';
import { FILLING } from './shortage-thresholds.ts';

/** Four accounts that cut a span into thirds. */
type Span = readonly [Account, Account, Account, Account];

/** A holder that grows steadily. Its score is its pace, in bytes a millisecond. */
interface Grower extends Scored {
  /** What it has beyond its earlier peak. */
  readonly beyondBytes: number;
}

export interface SteadyGrowth {
  readonly span: Span;
  readonly growers: readonly Grower[];
  readonly isTrusted: boolean;
  /** What the other pods took at their busiest in the last day, beyond what they have now. */
  readonly swingBytes: number;
}

/** `all` is oldest first, and ends with `now`. */
export function steadyGrowthIn(
  all: readonly Account[],
  now: Account,
  snapshot: Snapshot,
): SteadyGrowth[] {
  const accounts = all.slice(all.findLastIndex((each) => !hasSameParts(each, now)) + 1);
  const shares = sharesIn(now, snapshot);
  return spansOf(accounts, now)
    .filter((span) => !isOnlyCache(span))
    .flatMap((span) => growthOver(span, shares, accounts));
}

function spansOf(accounts: readonly Account[], now: Account): Span[] {
  const nearest = (agoMs: number): Account =>
    minBy(accounts, ({ atMs }) => Math.abs(now.atMs - agoMs - atMs)) ?? now;
  const longer = FILLING.spansMs.map((ms) =>
    [3, 2, 1, 0].map((thirds) => nearest((ms * thirds) / 3)),
  );
  // A kubelet caches its figures, so a second look at once shows no growth.
  const spaced = accounts.filter(({ atMs }) => now.atMs - atMs >= MIN_SPACING_MS);
  return [[...spaced, now].slice(-FORECAST_ACCOUNTS), ...longer].filter(
    (span): span is [...Span] => new Set(span).size === FORECAST_ACCOUNTS,
  );
}

/** A working set has the files that are in use, which the kernel drops before anything is evicted. */
function isOnlyCache([, from, , now]: Span): boolean {
  const { anonymousBytes, tmpfsBytes } = now;
  if (anonymousBytes === undefined || from.anonymousBytes === undefined || tmpfsBytes === undefined)
    return false;
  const solidGain = anonymousBytes - from.anonymousBytes + tmpfsBytes - (from.tmpfsBytes ?? 0);
  return usedIn(now) - usedIn(from) - solidGain > 2 * Math.abs(solidGain);
}

/** The growth that may go on, and apart from that the growth that is trusted to. */
function growthOver(
  span: Span,
  shares: readonly Share[],
  accounts: readonly Account[],
): SteadyGrowth[] {
  const now = span[3];
  const paced = shares
    .map((share) => ({ share, score: paceOf(span, share) }))
    .filter(({ score }) => score > 0)
    .flatMap((each) => {
      const share = { ...each.share, bytes: settledSizeIn(now, each.share) };
      const peakBytes = peakOf(share, span, accounts);
      const trust = trustIn(share, peakBytes, span, accounts);
      return trust === 'none' ? [] : { ...each, trust, beyondBytes: share.bytes - peakBytes };
    });
  const trusted = paced.filter(({ trust }) => trust === 'full');
  const otherPodsIn = (account: Account): number =>
    podsIn(account) -
    sum(trusted.map(({ share }) => (share.kind === 'pod' ? sizeIn(account, share) : 0)));
  const lastDay =
    trusted.length > 0 ? accounts.filter(({ atMs }) => now.atMs - atMs <= DAY_MS) : [now];
  const swingBytes = Math.max(...lastDay.map(otherPodsIn)) - otherPodsIn(now);
  return [
    { span, growers: apart(paced, now), isTrusted: false, swingBytes: 0 },
    { span, growers: apart(trusted, now), isTrusted: true, swingBytes },
  ];
}

export function isYoung(
  { startMs }: { readonly startMs?: number | null },
  { atMs }: Account,
): boolean {
  return atMs - (startMs ?? -Infinity) < FILLING.youngPodMs;
}

/** The pods together are taken without the young ones, whose coming and going would hide a trend or fake one. */
function settledSizeIn(account: Account, share: Share): number {
  const young =
    share.kind === 'workloads'
      ? (account.largest ?? []).filter((pod) => isYoung(pod, account))
      : [];
  return sizeIn(account, share) - sum(young.map(({ bytes }) => bytes));
}

/** The pods together count only with what those that grow by themselves leave. */
function apart(growers: readonly Grower[], now: Account): Grower[] {
  const settled = growers.filter(({ share }) => share.kind === 'pod' && !isYoung(share, now));
  const podsPace = sum(settled.map(({ score }) => score));
  return growers.map(({ share, score, beyondBytes }) => ({
    share,
    beyondBytes,
    score: share.kind === 'workloads' ? Math.max(0, score - podsPace) : score,
  }));
}

/** Only a close look tells tmpfs from cache, so over a span its growth may show only in their sum. */
function paceOf(span: Span, share: Share): number {
  const pace = share.kind === 'cache' ? 0 : steadyPace(span, share);
  return pace || share.kind !== 'tmpfs'
    ? pace
    : steadyPace(span, { ...share, kind: 'unaccounted' });
}

/** The pace over the last two thirds; zero unless it is steady. The first may hold the growth's start. */
function steadyPace(span: Span, share: Share): number {
  const [a = 0, b = 0, c = 0, d = 0] = span.map((account) => settledSizeIn(account, share));
  const [, { atMs: bMs }, { atMs: cMs }, now] = span;
  const [middle, last] = [(c - b) / (cMs - bMs), (d - c) / (now.atMs - cMs)];
  const isEven = last >= FILLING.keptPace * middle && middle >= FILLING.evenPace * last;
  // A young pod is never trusted, so its rise need not be even.
  const isSteady = b > a && (isEven || (isYoung(share, now) && Math.min(middle, last) > 0));
  const { ofHolder, ofNode } = FILLING.minGain;
  const isLarge =
    d - a >= Math.max(ofHolder * d, ofNode * (usedIn(now) + Number(now.availableBytes)));
  return isSteady && isLarge ? Math.max(0, (d - b) / (now.atMs - bMs)) : 0;
}

/** The most that a holder had before a span. A young pod is taken to have grown from nothing. */
function peakOf(share: Share, [from]: Span, accounts: readonly Account[]): number {
  if (isYoung(share, from)) return 0;
  const earlier = accounts.filter(({ atMs }) => atMs <= from.atMs);
  return Math.max(...earlier.map((account) => settledSizeIn(account, share)));
}

/**
 * Nothing outside the pods should grow much. A young pod may be a job or warming up, and older ones
 * rise with the hour of the day, so they count only beyond the most that they have had before.
 */
function trustIn(
  share: Share,
  peakBytes: number,
  [from]: Span,
  [first]: readonly Account[],
): 'full' | 'some' | 'none' {
  if (!isOfPods(share)) return share.kind === 'unaccounted' ? 'some' : 'full';
  if (peakBytes === 0) return 'some';
  const isDayKnown = from.atMs - Math.max(share.startMs ?? -Infinity, first?.atMs ?? 0) >= DAY_MS;
  if (share.bytes >= FILLING.overPeak[isDayKnown ? 'afterADay' : 'before'] * peakBytes)
    return 'full';
  return share.bytes >= FILLING.overPeak.least * peakBytes ? 'some' : 'none';
}
