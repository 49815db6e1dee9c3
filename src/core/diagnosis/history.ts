import { type Observation, isSameProcess } from '../node/reading.ts';
import { DAY_MS, HOUR_MS } from '../node/units.ts';

export const MAX_POINTS = 100;
const MAX_AGE_MS = 30 * DAY_MS;
/**
 * Thinning leaves gaps of two days at most. One of more than this may be a jump of the clock, so it
 * does not count towards the age of the readings before it.
 */
export const LONGEST_GAP_MS = 7 * DAY_MS;

/**
 * The gaps of a full history grow in proportion to their age plus this. They come to about 7
 * minutes at the present, and 90 minutes a day back.
 */
const RECENT_MS = 2 * HOUR_MS;

/** The readings on either side of a restart count as this many, so that charts keep its edge. */
const RESTART_WEIGHT = 8;
/** One reading in four catches the heap well above its floor, and says the least about a trend. */
const SPIKE_WEIGHT = 0.5;
/** A reading that is this many times the mean of its two neighbours is such a spike. */
const SPIKE_FACTOR = 1.05;
/** With nothing else to go by, a fall to this share of the size before is taken for a restart. */
const RESTART_DROP = 0.6;

/** Adds to a history that is oldest first, and thins it. A reading of the same moment is replaced. */
export function addReading<T extends Observation>(history: readonly T[], reading: T): T[] {
  if (reading.atMs <= (history.at(-1)?.atMs ?? -Infinity)) return downsample([...history, reading]);
  return thinned([...history, reading], MAX_POINTS, readingWeight);
}

interface Timed {
  readonly atMs: number;
}

/** How many times as much as an ordinary one the item between two others would be missed. */
type Weigh<T> = (before: T, item: T, after: T) => number;

/** Keeps a month of a series that is oldest first, in at most `max` items: the recent ones densest. */
export function thinned<T extends Timed>(
  all: readonly T[],
  max: number,
  weigh: Weigh<T> = () => 1,
): T[] {
  const kept = all.slice(agesOf(all).findIndex((ageMs) => ageMs <= MAX_AGE_MS));
  while (kept.length > max) kept.splice(leastMissed(kept, weigh), 1);
  return kept;
}

/** How long before the last reading each was taken. */
function agesOf(readings: readonly Timed[]): number[] {
  let ageMs = 0;
  let laterMs = readings.at(-1)?.atMs ?? 0;
  return readings
    .toReversed()
    .map(({ atMs }) => {
      if (laterMs - atMs <= LONGEST_GAP_MS) ageMs += laterMs - atMs;
      laterMs = atMs;
      return ageMs;
    })
    .reverse();
}

/** What `addReading` would have kept of these readings, which may come in any order. */
export function downsample<T extends Observation>(readings: readonly T[]): T[] {
  const byTime = new Map(readings.map((reading) => [reading.atMs, reading]));
  return [...byTime.values()].sort((a, b) => a.atMs - b.atMs).reduce<T[]>(addReading, []);
}

/**
 * The reading whose loss leaves the smallest hole for its age. Keeping strict minima would push old
 * points, thinned more often, to the bottom of each daily cycle, and that looks like growth.
 */
function leastMissed<T extends Timed>(readings: readonly T[], weigh: Weigh<T>): number {
  const ages = agesOf(readings);
  let best = 1;
  let bestCost = Infinity;
  for (let at = 1; at < readings.length - 1; at++) {
    const before = readings[at - 1];
    const after = readings[at + 1];
    if (!before || !after) continue;
    const hole = (after.atMs - before.atMs) / ((ages[at + 1] ?? 0) + RECENT_MS);
    if (hole * SPIKE_WEIGHT >= bestCost) continue;
    const cost = hole * weigh(before, readings[at] ?? before, after);
    if (cost < bestCost) [best, bestCost] = [at, cost];
  }
  return best;
}

function readingWeight(before: Observation, reading: Observation, after: Observation): number {
  if (!isSameProcess(before.processStartMs, after.processStartMs)) return RESTART_WEIGHT;
  const isSpike = 2 * sizeOf(reading) > SPIKE_FACTOR * (sizeOf(before) + sizeOf(after));
  return isSpike ? SPIKE_WEIGHT : 1;
}

/** The readings of the process of `latest`, from the end of its warm-up to `latest`, oldest first. */
export function currentRun(
  history: readonly Observation[],
  latest: Observation,
  warmUpMs: number,
): Observation[] {
  const warmAtMs = (latest.processStartMs ?? -Infinity) + warmUpMs;
  const run = [latest];
  let next = latest;
  for (const earlier of history.toReversed()) {
    if (earlier.atMs >= next.atMs) continue;
    if (earlier.atMs < warmAtMs || restartedBetween(earlier, next, history)) break;
    run.push(earlier);
    next = earlier;
  }
  return run.reverse();
}

/** Neighbours are compared, since a start time can drift by more than its tolerance in a month. */
function restartedBetween(
  earlier: Observation,
  later: Observation,
  history: readonly Observation[],
): boolean {
  if (earlier.processStartMs !== null && later.processStartMs !== null) {
    return !isSameProcess(earlier.processStartMs, later.processStartMs);
  }
  if (earlier.podSyncs !== null && later.podSyncs !== null)
    return later.podSyncs < earlier.podSyncs;
  const [high, low] = [sizeOf(earlier), sizeOf(later)];
  if (low >= RESTART_DROP * high) return false;
  // A fall that only undoes a jump is the end of a burst.
  const at = history.findLastIndex(
    (each) => each.atMs < earlier.atMs && sizeOf(each) < (high + low) / 2,
  );
  return sizeOf(history[at + 1] ?? earlier) - sizeOf(history[at] ?? earlier) < (high - low) / 2;
}

function sizeOf({ rssBytes, liveHeapBytes }: Observation): number {
  return liveHeapBytes ?? rssBytes ?? 0;
}
