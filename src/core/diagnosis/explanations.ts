import { DAY_MS } from '../node/units.ts';
import { type Fit, type Vector, dot, errorsWithSteps, fitOf, withTerm } from './least-squares.ts';
import { type LoadedPoint, floorsOf } from './line-fit.ts';
import { EXPLANATION } from './thresholds.ts';

/**
 * How much better a straight line explains a rise than each harmless thing does. The unit is twice
 * the logarithm of the likelihood ratio: below 0, the harmless explanation is the better one.
 */
export interface Explanations {
  readonly overSteps: number;
  readonly overCache: number;
  /** What the cache that fits best has gained since then. */
  cacheRiseSince(atMs: number): number;
}

const SEGMENTS = 36;
/** With fewer points, a daily cycle's two terms could explain anything. */
const POINTS_FOR_A_CYCLE = 12;
/** The caches that are tried, by how many of their time constants the points span. */
const TIME_CONSTANTS = [1.3, 2.5, 5, 12];

/**
 * Fits pods, a daily cycle and up to two steps by least squares: alone, with a cache that levels
 * off, and with a line.
 */
export function explain(points: readonly LoadedPoint[], maxPerPod: number): Explanations {
  const floors = floorsOf(points, SEGMENTS);
  const [fromMs, toMs] = [floors[0]?.atMs ?? 0, floors.at(-1)?.atMs ?? 0];
  const term = (of: (point: LoadedPoint) => number): Vector => new Float64Array(floors.map(of));
  const hasCycle = toMs - fromMs >= DAY_MS && floors.length >= POINTS_FOR_A_CYCLE;
  const cycle = (hasCycle ? [Math.sin, Math.cos] : []).map((wave) =>
    term(({ atMs }) => wave((2 * Math.PI * (atMs - fromMs)) / DAY_MS)),
  );
  const values = term(({ value }) => value);
  const terms = [term(() => 1), ...cycle];
  const level = fitOf(values, [...terms, term(({ load }) => load)]);
  // On a node that fills evenly, pods of unbounded cost could stand in for any leak.
  const dearest = term(({ value, load }) => value - maxPerPod * load);
  const harmless = level.coefficient > maxPerPod ? fitOf(dearest, terms) : level;

  // A perfect fit leaves only rounding, whose ratio means nothing.
  const rounding = 1e-6 * dot(values, values);
  const freedom = floors.length - level.basis.length - 1;
  const misfitOf = (fit: Fit): number =>
    Math.min(
      ...errorsWithSteps(fit).map(
        (error, steps) => freedom * (Math.log(error + rounding) + steps * EXPLANATION.stepCost),
      ),
    );
  const cache = TIME_CONSTANTS.map((count) => {
    const filledAt = (atMs: number): number =>
      1 - Math.exp((count * (fromMs - atMs)) / (toMs - fromMs));
    const fit = withTerm(
      level,
      term(({ atMs }) => filledAt(atMs)),
    );
    return { misfit: misfitOf(fit), size: fit.coefficient, filledAt };
  }).reduce((best, next) => (next.misfit < best.misfit ? next : best));
  const time = term(({ atMs }) => atMs - fromMs);
  const line = misfitOf(withTerm(level, time));
  return {
    overSteps: misfitOf(harmless) - line,
    overCache: cache.misfit - line,
    cacheRiseSince: (atMs) => cache.size * (cache.filledAt(toMs) - cache.filledAt(atMs)),
  };
}

/**
 * The most that a process gave back by itself, from a level that it had held for `heldMs`. A leak
 * gives nothing back, and a cycle of any length gives back what it gains.
 */
export function largestFall(
  points: readonly LoadedPoint[],
  heldMs: number,
  perPod: number,
): number {
  const levels = points.map(({ value, load }) => value - perPod * load);
  let [peak, fall] = [-Infinity, 0];
  for (let at = 0; at < points.length; at++) {
    const untilMs = (points[at]?.atMs ?? 0) + heldMs;
    let floor = levels[at] ?? 0;
    fall = Math.max(fall, peak - floor);
    for (let next = at + 1; next < points.length && floor > peak; next++) {
      floor = Math.min(floor, levels[next] ?? 0);
      if ((points[next]?.atMs ?? 0) >= untilMs) peak = Math.max(peak, floor);
    }
  }
  return fall;
}
