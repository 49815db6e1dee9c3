import { DAY_MS } from '../model/units.ts';
import { floorsOf, type LoadedPoint } from './line-fit.ts';

type Vector = Float64Array;

const SEGMENTS = 24;
/** A level, pods, a cycle's two terms, two steps with their times, and the slope. */
const PARAMETERS = 9;
const MIN_POINTS = PARAMETERS + 5;

/**
 * Over days, a daily cycle and two steps can line up into what looks like a steady climb. This fits
 * that harmless explanation by least squares, with and without a slope, and returns the slope's F
 * statistic. Near 0, nothing needs a leak to explain it. Null for too few points.
 */
export function seasonalFTest(points: readonly LoadedPoint[]): number | null {
  const floors = floorsOf(points, SEGMENTS);
  if (floors.length < MIN_POINTS) return null;
  const days = new Float64Array(floors.map(({ atMs }) => (atMs - (floors[0]?.atMs ?? 0)) / DAY_MS));
  const benign = [
    days.map(() => 1),
    new Float64Array(floors.map(({ load }) => load)),
    days.map((day) => Math.sin(2 * Math.PI * day)),
    days.map((day) => Math.cos(2 * Math.PI * day)),
  ];
  const steps = floors.slice(1).map((_, at) => new Float64Array(floors.length).fill(1, at + 1));
  const values = new Float64Array(floors.map(({ value }) => value));
  // A perfect fit leaves only rounding, whose ratio means nothing.
  const rounding = 1e-6 * dot(values, values);
  const errorWith = leastError(values, [...benign, days], steps);
  const gain = leastError(values, benign, steps) - errorWith;
  return (gain / (errorWith + rounding)) * (floors.length - PARAMETERS);
}

/** The squared error left by all the `terms` and the best two of the `steps`. */
function leastError(values: Vector, terms: readonly Vector[], steps: readonly Vector[]): number {
  const basis: Vector[] = [];
  for (const term of terms) basis.push(normalise(remainder(term, basis)));

  const error = remainder(values, basis);
  const candidates = steps.map((step) => {
    const direction = normalise(remainder(step, basis));
    return { direction, gain: dot(direction, error) };
  });
  let best = 0;
  for (const first of candidates) {
    for (const second of candidates) {
      if (second === first) break;
      const overlap = dot(first.direction, second.direction);
      const further = (second.gain - overlap * first.gain) ** 2 / Math.max(1e-9, 1 - overlap ** 2);
      best = Math.max(best, first.gain ** 2 + further);
    }
  }
  return Math.max(0, dot(error, error) - best);
}

function dot(a: Vector, b: Vector): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += (a[at] ?? 0) * (b[at] ?? 0);
  return total;
}

/** What is left of a vector once all that an orthonormal basis explains is taken out. */
function remainder(vector: Vector, basis: readonly Vector[]): Vector {
  const rest = vector.slice();
  for (const direction of basis) {
    const share = dot(rest, direction);
    for (let at = 0; at < rest.length; at++)
      rest[at] = (rest[at] ?? 0) - share * (direction[at] ?? 0);
  }
  return rest;
}

/** In place. Zero for a term that earlier ones cover, such as a pod count that never changes. */
function normalise(vector: Vector): Vector {
  const length = Math.sqrt(dot(vector, vector));
  const scale = length < 1e-6 ? 0 : 1 / length;
  for (let at = 0; at < vector.length; at++) vector[at] = (vector[at] ?? 0) * scale;
  return vector;
}
