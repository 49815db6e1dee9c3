import { groupBy } from '../../node/group-by.ts';
import { median } from '../statistics.ts';
import { meanBy } from 'es-toolkit/math';
import { FLEET, NOISE } from '../thresholds.ts';
import { DAY_MS } from '../../node/units.ts';

/** One signal's value, and the work that the process had then, in pods. */
export interface Point {
  readonly atMs: number;
  readonly value: number;
  readonly load: number;
}

/**
 * From one point of a process to its next. The model explains moves and not levels, so each process
 * has a level of its own, and a step is one odd move.
 */
export interface Move {
  readonly from: Point;
  readonly to: Point;
  /** When its process began, as far as is known. */
  readonly startMs: number;
}

/** The points of one process, oldest first. */
export interface Run {
  readonly startMs: number;
  readonly points: readonly Point[];
}

export function movesOf(runs: readonly Run[]): Move[] {
  return runs.flatMap(({ startMs, points }) =>
    points.slice(1).map((to, at) => ({ from: points[at] ?? to, to, startMs })),
  );
}

/** One figure for each move. */
export type Column = number[];

/** Negative zeros make V8 store the figures unboxed from the start, which is several times faster. */
const ZEROS: Column = Array.from({ length: 512 }, () => -0);

export function zeros(length: number): Column {
  return length <= ZEROS.length ? ZEROS.slice(0, length) : Array.from({ length }, () => -0);
}

/** By how much a function of the points changes in each move. */
export function columnOf(
  moves: readonly Move[],
  of: (point: Point, startMs: number) => number,
): Column {
  const column = zeros(moves.length);
  let last = 0;
  moves.forEach(({ from, to, startMs }, at) => {
    const before = at > 0 && moves[at - 1]?.to === from ? last : of(from, startMs);
    last = of(to, startMs);
    column[at] = last - before;
  });
  return column;
}

/** More would cost time, and add little: neighbouring readings share their noise. */
const MAX_POINTS = 40;

/** Keeps the median of each stretch of time, which no spike or dip moves, less `offset`. */
export function sparse(runs: readonly Run[], offset: number): Run[] {
  const nowMs = runs.at(-1)?.points.at(-1)?.atMs ?? 0;
  const spanMs = nowMs - (runs.find(({ points }) => points.length > 0)?.points[0]?.atMs ?? 0);
  // Stretches are short near the present, where a fast leak must show in several of them.
  const stretchOf = ({ atMs }: Point): number =>
    Math.ceil(MAX_POINTS * Math.cbrt((nowMs - atMs) / spanMs));
  const middleOf = (points: Point[]): Point[] | Point =>
    points.sort((a, b) => a.value - b.value)[(points.length - 1) >> 1] ?? [];
  return runs.map(({ startMs, points }) => {
    const isDense = points.length * runs.length > MAX_POINTS;
    const kept = isDense ? [...groupBy(points, stretchOf).values()].flatMap(middleOf) : points;
    return {
      startMs,
      points: kept.map(({ atMs, value, load }) => ({ atMs, value: value - offset, load })),
    };
  });
}

/** How far chance takes one move: variances, and the size of its step if it is one. */
export interface Noise {
  /** Of its two readings. The next reading forgets this. */
  readonly from: number;
  readonly to: number;
  /** Of the level between them. This stays. */
  readonly lasting: number;
  readonly step: number;
}

/** Learns the noise from what a fit has left of each move. `least` stands in for smaller values. */
export function noiseOf(
  moves: readonly Move[],
  left: Column,
  least: number,
  part = Infinity,
): Noise[] {
  const sizeOf = ({ value }: Point): number => Math.max(least, value);
  const start = Math.max(least, moves[0]?.from.value ?? 0);
  const drift = (NOISE.driftInADay ** 2 * Math.min(start, part)) / DAY_MS;
  const shares = moves.map(({ to }, at) => Math.abs(left[at] ?? 0) / sizeOf(to));
  // The median difference of two normal readings is about one standard deviation.
  const jitter = Math.max(NOISE.leastJitter, median(shares));
  const beyondJitter = (amount: number, point: Point): number =>
    Math.abs(amount) > NOISE.oddJitters * jitter * sizeOf(point) ? amount : 0;
  const readingVariance = (point: Point, arrival: number, departure: number): number =>
    (jitter * sizeOf(point)) ** 2 + beyondJitter(shared(arrival, -departure), point) ** 2;

  const noise = moves.map(({ from, to }, at) => {
    const [before, own, after] = [
      moves[at - 1]?.to === from ? (left[at - 1] ?? 0) : 0,
      left[at] ?? 0,
      moves[at + 1]?.from === to ? (left[at + 1] ?? 0) : 0,
    ];
    // A step is what neither neighbour undoes, as after a spike, nor goes on with, as in a rise.
    const step = beyondJitter(shared(alone(own, before), alone(own, after)), from);
    return {
      from: readingVariance(from, before, own),
      to: readingVariance(to, own, after),
      lasting: drift * sizeOf(from) * (to.atMs - from.atMs),
      step,
    };
  });
  const isExcused = excusedAmong(noise, start);
  return noise.map(({ from, to, lasting, step }) =>
    isExcused(step)
      ? { from, to, lasting: lasting + (NOISE.stepDoubt * step) ** 2, step }
      : { from, to, lasting, step: 0 },
  );
}

/** A node's scatter is judged from the moves this near to it. */
const NEAR = 6;

/** The noise of a fleet, where each point is another node, and those of like age show how nodes differ. */
export function scatterAmong(moves: readonly Move[], gains: Column, spanMs: number): Noise[] {
  const varianceAt = (at: number, { value }: Point): number => {
    const near = gains.slice(Math.max(0, at - NEAR), at + NEAR);
    return Math.max((FLEET.leastScatter * value) ** 2, meanBy(near, (gain) => gain ** 2) / 2, 1);
  };
  return moves.map(({ from, to }, at) => ({
    from: varianceAt(at, from),
    to: varianceAt(at + 1, to),
    // Nodes that are far apart in age are often of pools that no label tells apart. A point at age 0
    // stands for the start of the nodes that follow it.
    lasting:
      from.atMs === 0
        ? 0
        : ((FLEET.gapDoubt * (from.value + to.value) * (to.atMs - from.atMs)) / 2 / spanMs) ** 2,
    step: 0,
  }));
}

/** Steps that keep going up, until the process has doubled, are growth in bursts. */
function excusedAmong(noise: readonly Noise[], start: number): (step: number) => boolean {
  let [ups, gain, largest] = [0, 0, 0];
  for (const { step } of noise) {
    [ups, gain, largest] = [ups + Math.sign(step), gain + step, Math.max(largest, step)];
  }
  const isGrowth = ups >= NOISE.burstsOfGrowth && gain - largest > start;
  return (step) => !isGrowth || step === largest;
}

function alone(move: number, neighbour: number): number {
  return Math.sign(move) * Math.max(0, Math.abs(move) - Math.abs(neighbour));
}

/** The one nearer to zero, or zero if their signs differ. */
function shared(a: number, b: number): number {
  return a > 0 ? Math.max(0, Math.min(a, b)) : Math.min(0, Math.max(a, b));
}
