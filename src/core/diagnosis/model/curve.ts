import { DAY_MS } from '../../node/units.ts';
import { GROWTH, NOISE } from '../thresholds.ts';
import {
  type Column,
  columnOf,
  type Move,
  type Noise,
  noiseOf,
  scatterAmong,
  zeros,
} from './moves.ts';
import { dot, regression } from './regression.ts';

/** What is expected of a signal before its readings are seen. */
export interface Prior {
  /** A smaller rise is of no interest. */
  readonly least: number;
  /** Half of all harmless rises are over by this size, and half by this time. */
  readonly harmlessSize: number;
  readonly harmlessMs: number;
  /** The most that a healthy process has. */
  readonly ceiling: number;
  readonly partBytes?: number;
  /** What a pod usually costs, and the most that one can. */
  readonly podCost: number;
  readonly mostPodCost: number;
  /** How much likelier than usual a leak is. */
  readonly odds: number;
  /** The points are of many processes at one moment, each at its age. */
  readonly isFleet: boolean;
}

/** The onsets that are tried, and the caches' time constants, as shares of the time watched. */
const ONSETS = [1, 0.8, 0.6, 0.42, 0.28, 0.17, 0.09, 0.04, 0.015, 0.005, 0.0015];
const FILL_TIMES = [0.15, 0.3, 0.6, 1.5];
/** The time constant of the warm-up, which may come with any of them. */
const WARM_UP = 0.06;

/** A shape that is tried on the curve: its product with the moves, and with itself. */
export interface Shape {
  /** For how long it rises. For a cache, that is its time constant. */
  readonly spanMs: number;
  readonly match: number;
  readonly norm: number;
}

/** Some moves, with pods, cycles, steps and the warm-up taken out. */
export interface Curve {
  readonly prior: Prior;
  readonly moves: readonly Move[];
  readonly noise: readonly Noise[];
  readonly nowMs: number;
  readonly spanMs: number;
  /** Of the process that lived longest. */
  readonly lifeMs: number;
  /** A line from each onset, the earliest first. */
  readonly lines: readonly Shape[];
  /** Those that end at a later onset, and have been level since. */
  readonly ramps: readonly (Shape & { readonly levelMs: number })[];
  readonly caches: readonly Shape[];
  readonly pods: Shape;
  /** One that is too small to stand out in its own move, and shows only in the levels around it. */
  readonly step: Shape;
  /** Where even the best shape leaves this many times the noise, all evidence counts that much less. */
  readonly misfit: number;
}

export function curveOf(moves: readonly Move[], prior: Prior): Curve | null {
  const nowMs = Math.max(...moves.map(({ to }) => to.atMs));
  const spanMs = nowMs - Math.min(...moves.map(({ from }) => from.atMs));
  const lifeMs = Math.max(...moves.map(({ to, startMs }) => to.atMs - startMs));
  const onsetsWith = (least: number): number[] =>
    ONSETS.map((share) => nowMs - share * spanMs).filter(
      (onsetMs) => moves.filter(({ to }) => to.atMs > onsetMs).length >= least,
    );
  const rises = onsetsWith(GROWTH.leastMoves.rising).length;
  if (rises === 0) return null;
  const gains = columnOf(moves, ({ value, load }) => value - prior.podCost * load);
  const terms = harmlessTerms(moves, prior, spanMs, lifeMs);
  const noise = prior.isFleet
    ? scatterAmong(moves, gains, spanMs)
    : learnNoise(moves, gains, terms, prior);
  const { reduce, likeliestStep } = regression(moves, noise, terms);
  const rest = reduce(gains);
  const shapeOf = (raw: Column, risingMs: number): Shape & { column: Column } => {
    const column = reduce(raw);
    return { spanMs: risingMs, match: dot(column, rest), norm: dot(column, column), column };
  };
  const bends = onsetsWith(GROWTH.leastMoves.level).map((onsetMs) =>
    shapeOf(
      columnOf(moves, ({ atMs }) => Math.max(0, atMs - onsetMs)),
      nowMs - onsetMs,
    ),
  );
  const lines = bends.slice(0, rises);
  // A rise from one onset to a later one is the difference of their lines.
  const ramps = bends.flatMap((start, at) =>
    bends.slice(at + 1).map((end) => ({
      spanMs: start.spanMs - end.spanMs,
      levelMs: end.spanMs,
      match: start.match - end.match,
      norm: start.norm + end.norm - 2 * dot(start.column, end.column),
    })),
  );
  const caches = FILL_TIMES.map((share) => shapeOf(filling(moves, share * lifeMs), share * lifeMs));
  const pods = shapeOf(
    columnOf(moves, ({ load }) => load),
    0,
  );
  const step = shapeOf(zeros(moves.length).with(likeliestStep(rest), 1), 0);
  const gainOf = ({ match, norm }: Shape): number =>
    match > 0 && norm > 0 ? match ** 2 / norm : 0;
  const best = Math.max(...[...bends, ...ramps, ...caches].map(gainOf));
  const misfit = Math.max(1, (dot(rest, rest) - best) / moves.length);
  return { prior, moves, noise, nowMs, spanMs, lifeMs, lines, ramps, caches, pods, step, misfit };
}

/** A cache, which each process fills anew. */
function filling(moves: readonly Move[], fillMs: number, size = 1): Column {
  return columnOf(moves, ({ atMs }, startMs) => -size * Math.exp((startMs - atMs) / fillMs));
}

function harmlessTerms(
  moves: readonly Move[],
  prior: Prior,
  spanMs: number,
  lifeMs: number,
): Column[] {
  const level = Math.max(prior.least, moves[0]?.from.value ?? 0);
  const peak = Math.max(level, ...moves.map(({ to }) => to.value));
  // Until a cycle has come round, its rise is one more harmless rise.
  const periods = prior.isFleet
    ? []
    : [DAY_MS, 7 * DAY_MS].filter((periodMs) => periodMs <= spanMs);
  const waves = periods.flatMap((periodMs) => {
    // Where restarts come as often as the cycle, a large one could stand in for any curve.
    const size = lifeMs > periodMs ? NOISE.cycle * peak : NOISE.unseenCycle * level;
    return [1, 2].flatMap((turns) =>
      [0, Math.PI / 2].map((phase) =>
        columnOf(
          moves,
          ({ atMs }) =>
            (size / turns) * Math.sin(phase + 2 * Math.PI * (((turns * atMs) / periodMs) % 1)),
        ),
      ),
    );
  });
  return [
    columnOf(moves, ({ load }) => GROWTH.podCostSpread * prior.mostPodCost * load),
    filling(moves, WARM_UP * lifeMs, NOISE.warmUp * level),
    ...waves,
  ];
}

/** The noise is what the harmless terms and a straight line leave, and fitting those takes a first guess at it. */
function learnNoise(
  moves: readonly Move[],
  gains: Column,
  terms: readonly Column[],
  { least, harmlessSize, partBytes }: Prior,
): Noise[] {
  // So wide a prior lets the line have any slope.
  const anySlope = columnOf(moves, ({ atMs }) => ((harmlessSize * atMs) / DAY_MS) * 100);
  const first = regression(moves, noiseOf(moves, gains, least, partBytes), [...terms, anySlope]);
  return noiseOf(moves, first.restore(first.reduce(gains)), least, partBytes);
}
