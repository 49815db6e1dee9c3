import { sum } from 'es-toolkit/math';
import { groupBy } from '../../node/group-by.ts';
import { DAY_MS } from '../../node/units.ts';
import type { Signal } from '../components/spec.ts';
import { median, quantile, quartiles } from '../statistics.ts';
import type { Exposure, Sample } from './member.ts';
import { AGE_FIT, VERSION_FIT } from '../thresholds.ts';

/** How much a signal gains for each day or each sync. */
export interface Pace {
  readonly per: Exposure;
  readonly amount: number;
}

/** Two processes in one pool. A difference between pools says nothing about age. */
type Pair = readonly [younger: Sample, older: Sample];

/** Pairs grow with the square of this, and more nodes would tell no more. */
const MAX_SAMPLES = 150;

/** The pace at which older processes are larger; null unless that is decisive. */
export function decisivePace(all: readonly Sample[], signal: Signal): Pace | null {
  const samples = spreadOverAges(all);
  if (samples.length < AGE_FIT.leastNodes || !mayGrow(samples, signal)) return null;
  const pairs = pairsOf(samples);
  if (orderZ(pairs, signal) < AGE_FIT.minZ) return null;

  const daily = fitPace(pairs, 'days', signal);
  const level = quantile(
    samples.map(({ value }) => value),
    0.1,
  );
  const bar = Math.max(signal.shortBar.amount, signal.shortBar.share * level);
  const bars = (daily.amount * rangeOf(samples, 'days').span) / bar;
  if (!(daily.amount >= slowestOf(signal) && bars >= AGE_FIT.leastBars)) return null;

  const bySyncs = fitPace(pairs, 'syncs', signal);
  const followsSyncs = bySyncs.amount > 0 && bySyncs.scatter < AGE_FIT.syncsScatter * daily.scatter;
  const { per, amount } = followsSyncs ? bySyncs : daily;
  // Where each node leaks at its own pace, the faster ones are far beyond the middle one.
  const isPlain = bars * (1 + daily.scatter) >= AGE_FIT.plainBars;
  const needed = AGE_FIT.steadiness[isPlain ? 'plain' : 'faint'];
  return steadiness(samples, pairs, { per, amount }, signal) >= needed ? { per, amount } : null;
}

/**
 * For processes that are too alike in age for the above: the pace at which they have outgrown
 * another version. `excessOf` gives what one holds beyond that version's usual size.
 */
export function paceBeyond(
  all: readonly Sample[],
  excessOf: (sample: Sample) => number,
  signal: Signal,
): Pace | null {
  const samples = spreadOverAges(all);
  const bar = signal.shortBar.amount;
  if (samples.length < AGE_FIT.leastNodes) return null;
  const amount = median(samples.map((sample) => excessOf(sample) / sample.days));
  const isLarge = median(samples.map(excessOf)) >= VERSION_FIT.leastBars * bar;
  if (!isLarge || amount < slowestOf(signal)) return null;

  // A version that is only heavier, or whose cache has filled, has the excess without the slope.
  const pairs = pairsOf(samples);
  const share = fitPace(pairs, 'days', signal).amount / amount;
  const { least, most } = VERSION_FIT.shareOfPace;
  const hasSlope = share >= least && share <= most && orderZ(pairs, signal) >= VERSION_FIT.minZ;
  const isAllOneAge = amount * rangeOf(samples, 'days').span < VERSION_FIT.oneAgeBars * bar;
  const factor = median(samples.map((sample) => sample.value / (sample.value - excessOf(sample))));
  const isPlain = isAllOneAge && signal.name === 'heap' && factor >= VERSION_FIT.plainHeapFactor;
  return hasSlope || isPlain ? { per: 'days', amount } : null;
}

function slowestOf({ longBar }: Signal): number {
  return longBar.amount / (AGE_FIT.slowestMs / DAY_MS);
}

/** The pace, decisive or not. NaN where no two like processes differ in age. */
export function paceOf(samples: readonly Sample[], per: Exposure, signal: Signal): number {
  return fitPace(pairsOf(spreadOverAges(samples)), per, signal).amount;
}

/** Youngest first. */
function spreadOverAges(all: readonly Sample[]): Sample[] {
  const warm = all
    .filter(({ days }) => days * DAY_MS >= AGE_FIT.leastAgeMs)
    .sort((a, b) => a.days - b.days);
  const stride = Math.max(1, warm.length / MAX_SAMPLES);
  return Array.from({ length: Math.min(warm.length, MAX_SAMPLES) }).flatMap(
    (_, at) => warm[Math.floor((at + 0.5) * stride)] ?? [],
  );
}

/** Most fleets are flat, and this spares them the pairs. */
function mayGrow(samples: readonly Sample[], { shortBar }: Signal): boolean {
  const values = samples.map(({ value }) => value);
  const quarter = Math.ceil(values.length / 4);
  return median(values.slice(-quarter)) - median(values.slice(0, quarter)) >= shortBar.amount / 2;
}

function pairsOf(samples: readonly Sample[]): Pair[] {
  const pairs: Pair[] = [];
  for (const pool of groupBy(samples, (sample) => sample.pool).values()) {
    for (const [at, older] of pool.entries()) {
      const younger = pool.slice(0, at).filter(({ days }) => days < older.days);
      pairs.push(...younger.map((each): Pair => [each, older]));
    }
  }
  return pairs;
}

function morePods([younger, older]: Pair): number {
  return younger.load === null || older.load === null ? 0 : older.load - younger.load;
}

/**
 * The Mann-Kendall test over these pairs alone. Older nodes are often fuller, so the older one
 * counts as larger only beyond the whole allowance for its extra pods.
 */
function orderZ(pairs: readonly Pair[], { perPod }: Signal): number {
  const balances = new Map<Sample, number>();
  let score = 0;
  for (const pair of pairs) {
    const [younger, older] = pair;
    score += Math.sign(older.value - younger.value - perPod * Math.max(0, morePods(pair)));
    balances.set(older, (balances.get(older) ?? 0) + 1);
    balances.set(younger, (balances.get(younger) ?? 0) - 1);
  }
  const variance = (pairs.length + sum([...balances.values()].map((each) => each ** 2))) / 3;
  return score / Math.sqrt(Math.max(1, variance));
}

/** A third of the allowance is what a pod usually costs. */
function slopeOf(pair: Pair, per: Exposure, { perPod }: Signal): number {
  const [younger, older] = pair;
  const gain = older.value - younger.value - (perPod / 3) * morePods(pair);
  return gain / (older[per] - younger[per]);
}

/** Theil and Sen's slope, over the half of the pairs that lie furthest apart. */
function fitPace(
  pairs: readonly Pair[],
  per: Exposure,
  signal: Signal,
): Pace & { scatter: number } {
  const gapOf = ([younger, older]: Pair): number => older[per] - younger[per];
  const apart = pairs.filter((pair) => gapOf(pair) > 0);
  const usualGap = median(apart.map(gapOf));
  const [slow, amount, fast] = quartiles(
    apart.filter((pair) => gapOf(pair) >= usualGap).map((pair) => slopeOf(pair, per, signal)),
  );
  return { per, amount, scatter: (fast - slow) / amount };
}

/** Without the extremes, which may be a single node. */
function rangeOf(samples: readonly Sample[], per: Exposure): { middle: number; span: number } {
  const exposures = samples.map((sample) => sample[per]).filter(Number.isFinite);
  const [low, high] = [quantile(exposures, 0.05), quantile(exposures, 0.95)];
  return { middle: (low + high) / 2, span: high - low };
}

/**
 * A leak shows between neighbours in age, among the young and the old alike. A cache shows only
 * among the young, and an older, heavier pool that no label gives away shows among neither. This is
 * by how many standard errors most neighbours keep up the pace, in the half where fewer do.
 */
function steadiness(
  samples: readonly Sample[],
  pairs: readonly Pair[],
  { per, amount }: Pace,
  signal: Signal,
): number {
  const { middle, span } = rangeOf(samples, per);
  const { nearest, furthest } = AGE_FIT.neighbours;
  const neighbours = pairs.filter(([younger, older]) => {
    const gap = (older[per] - younger[per]) / span;
    return gap >= nearest && gap <= furthest;
  });
  const halves = groupBy(neighbours, ([younger, older]) => younger[per] + older[per] > 2 * middle);
  const scores = [...halves.values()].map((half) => {
    const keepingUp = half.filter(
      (pair) => slopeOf(pair, per, signal) >= AGE_FIT.shareOfPace * amount,
    );
    // Pairs share their nodes, so it is the nodes that say how far chance can move a half.
    return ((2 * keepingUp.length) / half.length - 1) * Math.sqrt(new Set(half.flat()).size);
  });
  return halves.size < 2 ? -Infinity : Math.min(...scores);
}
