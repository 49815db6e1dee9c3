import { type Observation, isSameProcess } from '../model/reading.ts';
import { DAY_MS, HOUR_MS } from '../model/units.ts';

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
  const all = [...history, reading];
  const fresh = agesOf(all).findIndex((ageMs) => ageMs <= MAX_AGE_MS);
  const kept = all.slice(fresh);
  while (kept.length > MAX_POINTS) kept.splice(leastMissed(kept), 1);
  return kept;
}

/** How long before the last reading each was taken. */
function agesOf(readings: readonly Observation[]): number[] {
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
function leastMissed(readings: readonly Observation[]): number {
  const ages = agesOf(readings);
  let best = 1;
  let bestCost = Infinity;
  for (let at = 1; at < readings.length - 1; at++) {
    const before = readings[at - 1];
    const after = readings[at + 1];
    if (!before || !after) continue;
    const hole = (after.atMs - before.atMs) / ((ages[at + 1] ?? 0) + RECENT_MS);
    if (hole * SPIKE_WEIGHT >= bestCost) continue;
    const isSpike =
      2 * sizeOf(readings[at] ?? before) > SPIKE_FACTOR * (sizeOf(before) + sizeOf(after));
    const weight = isSpike ? SPIKE_WEIGHT : 1;
    const cost = isSameProcess(before.processStartMs, after.processStartMs)
      ? hole * weight
      : hole * RESTART_WEIGHT;
    if (cost < bestCost) [best, bestCost] = [at, cost];
  }
  return best;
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
    if (earlier.atMs < warmAtMs || restartedBetween(earlier, next)) break;
    run.push(earlier);
    next = earlier;
  }
  return run.reverse();
}

/** Neighbours are compared, since a start time can drift by more than its tolerance in a month. */
function restartedBetween(earlier: Observation, later: Observation): boolean {
  if (earlier.processStartMs !== null && later.processStartMs !== null) {
    return !isSameProcess(earlier.processStartMs, later.processStartMs);
  }
  if (earlier.podSyncs !== null && later.podSyncs !== null)
    return later.podSyncs < earlier.podSyncs;
  return sizeOf(later) < RESTART_DROP * sizeOf(earlier);
}

function sizeOf({ rssBytes, liveHeapBytes }: Observation): number {
  return liveHeapBytes ?? rssBytes ?? 0;
}
