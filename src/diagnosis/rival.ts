import { DAY_MS } from '../units.ts';
import { floorsOf, type LoadedPoint } from './line-fit.ts';

type Vector = readonly number[];

const SEGMENTS = 24;
/** A level, pods, a cycle's two terms, two steps with their times, and the slope. */
const PARAMETERS = 9;
const MIN_POINTS = PARAMETERS + 5;

/**
 * Over days, a daily cycle and two steps can line up into what looks like a steady climb. This fits
 * that rival story by least squares, with and without a slope, and returns the slope's F
 * statistic. Near 0, nothing needs a leak to explain it. Null for too few points.
 */
export function evidenceForSlope(points: readonly LoadedPoint[]): number | null {
  const floors = floorsOf(points, SEGMENTS);
  if (floors.length < MIN_POINTS) return null;
  const days = floors.map(({ atMs }) => (atMs - (floors[0]?.atMs ?? 0)) / DAY_MS);
  const benign = [
    days.map(() => 1),
    floors.map(({ load }) => load),
    days.map((day) => Math.sin(2 * Math.PI * day)),
    days.map((day) => Math.cos(2 * Math.PI * day)),
  ];
  const steps = days.slice(1).map((stepDay) => days.map((day) => Number(day >= stepDay)));
  const values = floors.map(({ value }) => value);
  // A perfect fit leaves only rounding, whose ratio means nothing.
  const rounding = 1e-6 * dot(values, values);
  const errorWith = leastError(values, [...benign, days], steps);
  const gain = leastError(values, benign, steps) - errorWith;
  return (gain / (errorWith + rounding)) * (floors.length - PARAMETERS);
}

/** The squared error left by all the `terms` and the best two of the `steps`. */
function leastError(values: Vector, terms: readonly Vector[], steps: readonly Vector[]): number {
  const basis: Vector[] = [];
  const remainder = (vector: Vector): Vector => basis.reduce(without, vector);
  for (const term of terms) basis.push(unit(remainder(term)));

  const error = remainder(values);
  const candidates = steps.map((step) => unit(remainder(step)));
  const gains = candidates.map((step) => dot(step, error));
  let best = 0;
  for (const [i, first] of candidates.entries()) {
    for (const [j, second] of candidates.slice(0, i).entries()) {
      const [a = 0, b = 0, overlap] = [gains[i], gains[j], dot(first, second)];
      best = Math.max(best, a ** 2 + (b - overlap * a) ** 2 / Math.max(1e-9, 1 - overlap ** 2));
    }
  }
  return Math.max(0, dot(error, error) - best);
}

function dot(a: Vector, b: Vector): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += (a[at] ?? 0) * (b[at] ?? 0);
  return total;
}

function without(vector: Vector, direction: Vector): Vector {
  const share = dot(vector, direction);
  return vector.map((value, at) => value - share * (direction[at] ?? 0));
}

/** Zero for a term that earlier ones already cover, such as a pod count that never changes. */
function unit(vector: Vector): Vector {
  const length = Math.sqrt(dot(vector, vector));
  return vector.map((value) => (length < 1e-6 ? 0 : value / length));
}
