import { maxBy } from 'es-toolkit/array';
import { sumBy } from 'es-toolkit/math';
import { DAY_MS } from '../../node/units.ts';
import { FLEET, FORECAST, GROWTH } from '../thresholds.ts';
import { type Curve, curveOf, type Prior, type Shape } from './curve.ts';
import { movesOf, type Run } from './moves.ts';

/** Per millisecond. */
export interface Pace {
  readonly slope: number;
  readonly slowSlope: number;
  readonly fastSlope: number;
}

/** The one account of a curve. All but `chance` and `steps` supposes that it still rises. */
export interface Fit extends Pace {
  /** That the growth has no bound. */
  readonly chance: number;
  /** A steady rise explains it better than a level does, whatever else may. */
  readonly isRising: boolean;
  readonly sinceMs: number;
  /** What the present process has gained since then, without pods, steps and cycles. */
  readonly rise: number;
  /** How much longer it must go on to be more than any harmless rise. */
  readonly knownInMs: number;
  readonly steps: readonly number[];
}

/** One way in which the curve may have come about, and how well that fits. */
interface Explanation {
  /** The logarithm of its odds against a level curve. */
  readonly weight: number;
  /** Of its column, with the standard error. */
  readonly size: number;
  readonly error: number;
}

/**
 * Weighs every explanation of some processes' readings: level, a cache that fills, dearer pods, one step, and
 * a steady rise from some onset, which has ended, will end, or is a leak. Pods, cycles, steps and a
 * warm-up are part of each. docs/verdicts.md describes it.
 */
export function fitGrowth(runs: readonly Run[], prior: Prior): Fit | null {
  const curve = curveOf(movesOf(runs), prior);
  if (!curve) return null;
  const rises = risesOf(curve);
  // In a fleet, a rise that only the oldest show is a difference between nodes, and no leak.
  const leaks = prior.isFleet ? rises.slice(0, 1) : rises;
  const leak = logSum(leaks.map(({ weight }) => weight)) + Math.log(GROWTH.leakOdds * prior.odds);
  const level = 0;
  const bounded = [
    level,
    ...rises.map(({ ending }) => ending),
    ...ended(curve),
    ...caches(curve),
    dearPods(curve),
    prior.isFleet ? -Infinity : hiddenStep(curve),
  ];

  // The latest swing must not set the pace of a long rise.
  const lasting = leaks.map(({ weight, ending, size, error, atMs }) => ({
    weight: weight - Math.max(0, ending - weight),
    size,
    error,
    atMs,
  }));
  const sinceMs = maxBy(lasting, ({ weight }) => weight)?.atMs ?? 0;
  const pace = paceOf(lasting);
  const rise = pace.slope * (curve.nowMs - Math.max(sinceMs, runs.at(-1)?.startMs ?? 0));
  const proof = proofAt(prior.odds);
  const knownInMs = Math.min(
    (proof * harmlessFrom(prior, (curve.moves.at(-1)?.to.value ?? 0) - rise) - rise) / pace.slope,
    proof * prior.harmlessMs - (curve.nowMs - sinceMs),
  );
  return {
    ...pace,
    chance: 1 / (1 + Math.exp(logSum(bounded) - leak)),
    isRising: logSum(lasting.map(({ weight }) => weight)) > level,
    sinceMs,
    rise,
    knownInMs: Math.max(0, knownInMs),
    steps: curve.noise.map(({ step }) => step),
  };
}

/** A steady rise that goes on now. `ending` is its weight as one that will end. */
function risesOf(curve: Curve): (Explanation & { atMs: number; ending: number })[] {
  const { moves, noise, nowMs, lifeMs, lines } = curve;
  return lines.map((line, index) => {
    const atMs = nowMs - line.spanMs;
    // Most leaks are there from the start.
    const odds = index === 0 ? 1 / 2 : 1 / 2 / (lines.length - 1);
    const rise = explain(curve, line, leastSlope(curve, line.spanMs), odds);
    // A leak gives nothing back, so what has fallen in steps does not count as gained.
    const stepped = sumBy(moves, ({ to }, at) => (to.atMs > atMs ? (noise[at]?.step ?? 0) : 0));
    const keptMs = Math.max(0, line.spanMs + Math.min(0, stepped) / rise.size);
    const shown = Math.max(0, rise.size - rise.error) * Math.min(keptMs, lifeMs);
    return {
      weight: rise.weight,
      size: rise.size,
      error: rise.error,
      atMs,
      ending: rise.weight + harmless(curve, shown, keptMs),
    };
  });
}

function ended(curve: Curve): number[] {
  const { lines, ramps, lifeMs } = curve;
  return ramps.map((ramp) => {
    const { weight, size } = explain(
      curve,
      ramp,
      leastSlope(curve, ramp.spanMs),
      1 / lines.length ** 2,
    );
    const usual = harmless(curve, size * Math.min(ramp.spanMs, lifeMs), ramp.spanMs, ramp.levelMs);
    // A rise of any size can stop, and the longer ago it did, the less its size says against that.
    const stopped = curve.prior.isFleet ? -Infinity : 2 * Math.log(ramp.levelMs / curve.spanMs);
    return weight + Math.max(usual, stopped);
  });
}

function caches(curve: Curve): number[] {
  return curve.caches.map((cache) => {
    const { weight, size, error } = explain(
      curve,
      cache,
      curve.prior.least,
      1 / curve.caches.length,
    );
    // One that is far from full has risen for all the time watched, however often restarts emptied it.
    const risingMs = cache.spanMs > curve.lifeMs / 2 ? curve.spanMs : cache.spanMs;
    return weight + harmless(curve, Math.max(0, size - error), risingMs);
  });
}

/** Small ones are as common as swings. Like a step that stands out, though, it may be of any size. */
function hiddenStep(curve: Curve): number {
  const odds = Math.max(DAY_MS, curve.spanMs) / GROWTH.hiddenStepEveryMs;
  const { weight, size } = explain(curve, curve.step, curve.prior.least, odds);
  return weight + Math.max(0, harmless(curve, size, 0));
}

function dearPods(curve: Curve): number {
  const { podCost, mostPodCost, isFleet } = curve.prior;
  const { weight, size, error } = explain(curve, curve.pods, podCost, GROWTH.dearPodsOdds);
  // The pods of a whole pool can be of a costly kind.
  return isFleet || podCost + size - error <= mostPodCost ? weight : -Infinity;
}

/** Beyond a day, the least rise that counts grows as drift does. */
function leastSlope({ prior }: Curve, spanMs: number): number {
  return prior.least / Math.min(spanMs, Math.sqrt(spanMs * DAY_MS));
}

/** The logarithm of how common harmless rises are that get this far and last this long. */
function harmless(curve: Curve, size: number, spanMs: number, levelMs = 0): number {
  const { least, harmlessMs, isFleet } = curve.prior;
  const level = curve.moves.at(-1)?.to.value ?? 0;
  const harmlessSize = harmlessFrom(curve.prior, isFleet ? 0 : level - size);
  const rises = GROWTH.oddShare + reaching(size / harmlessSize) * reaching(spanMs / harmlessMs);
  const isUnfinished = spanMs > levelMs && spanMs + levelMs >= curve.spanMs - 1;
  if (isFleet) return Math.log(rises * (isUnfinished ? FLEET.unfinishedOdds : 1));
  const { swings } = GROWTH;
  const swing = Math.min(Math.max(2 * least, swings.share * level), harmlessSize / 2);
  return Math.log(rises + swings.odds * reaching(size / swing) * reaching(spanMs / swings.spanMs));
}

/** The share of harmless rises that get to this multiple of the usual one. `**` is far slower. */
function reaching(multiple: number): number {
  let power = 1;
  for (let times = 0; times < GROWTH.tailPower; times++) power *= multiple;
  return 1 / (1 + power);
}

/** The usual size of a harmless rise from this level. What has leaked already must not excuse more. */
export function harmlessFrom({ harmlessSize, ceiling }: Prior, level: number): number {
  return Math.max(harmlessSize, GROWTH.harmlessShare * Math.min(level, ceiling));
}

/** Sizes from `least` up are possible, each doubling as likely as the next. This is Laplace's method. */
function explain({ misfit }: Curve, shape: Shape, least: number, odds: number): Explanation {
  const [match, norm] = [shape.match / misfit, Math.max(0, shape.norm) / misfit];
  const error = 1 / Math.sqrt(norm);
  const size = Math.max(least, norm > 0 ? match / norm : 0);
  const precision = Math.min(1, error / size);
  return {
    size,
    error,
    weight: size * match - (size ** 2 * norm) / 2 + Math.log(odds * precision),
  };
}

/** The multiple of the usual harmless rise at which a steady one becomes a leak. */
export function proofAt(odds = 1): number {
  return (1 / (1 - GROWTH.leakChance) / GROWTH.leakOdds / odds) ** (1 / GROWTH.tailPower);
}
export const PROOF = proofAt();

/** Averages over the onsets, so that doubt about the onset widens the interval. */
function paceOf(rises: readonly Explanation[]): Pace {
  const total = logSum(rises.map(({ weight }) => weight));
  const mean = (of: (rise: Explanation) => number): number =>
    sumBy(rises, (rise) => Math.exp(rise.weight - total) * of(rise));
  const slope = mean(({ size }) => size);
  const error = Math.sqrt(mean(({ size, error }) => error ** 2 + (size - slope) ** 2));
  const spread = Math.max(FORECAST.minSpread, (FORECAST.errors * error) / slope);
  return {
    slope,
    slowSlope: slope * Math.max(1 - spread, 1 / (1 + 2 * spread)),
    fastSlope: slope * (1 + spread),
  };
}

function logSum(logs: readonly number[]): number {
  const top = Math.max(...logs);
  return top + Math.log(sumBy(logs, (each) => Math.exp(each - top)));
}
