import { DAY_MS, HOUR_MS, KIB, MIB } from '../../src/core/node/units.ts';
import type { Random } from './random.ts';

export const WEEK_MS = 7 * DAY_MS;

/** What a process holds on top of what its pods cost. */
export interface Extra {
  readonly rss: number;
  readonly heap: number;
  readonly goroutines: number;
  readonly stacks: number;
  readonly fds: number;
}

/** Something that happens to a kubelet's memory. Times count from the first sweep. */
export interface Shape {
  /** `startMs` is when the process that runs at `atMs` started. */
  extraAt(atMs: number, startMs: number): Extra;
  readonly restartsNightly?: boolean;
  /** The share of its pods that the node loses at weekends. */
  readonly weekendDip?: number;
}

export const LEAK_KINDS = ['heap', 'heap', 'heap', 'goroutines', 'outside-go'] as const;
export type LeakKind = (typeof LEAK_KINDS)[number];

/** In the proportions of the two recorded leaks. */
export function extraOf(rss: number, kind: LeakKind = 'heap'): Extra {
  if (kind !== 'goroutines') {
    return { rss, heap: kind === 'heap' ? rss / 2 : 0, goroutines: 0, stacks: 0, fds: 0 };
  }
  const goroutines = rss / (120 * KIB);
  return { rss, heap: rss / 12, goroutines, stacks: goroutines * 70 * KIB, fds: goroutines };
}

const NOTHING = extraOf(0);

/** Each goes from 0 to 1 and back as its argument goes from 0 to 1. */
const WAVES: readonly ((turn: number) => number)[] = [
  (turn) => (1 - Math.cos(2 * Math.PI * turn)) / 2,
  // Builds up over five days of seven, and drains in the other two.
  (turn) => Math.min(turn / 5, (1 - turn) / 2) * 7,
  // Is there for five days of seven.
  (turn) => Math.max(0, Math.min(1, 20 * turn, 20 * (5 / 7 - turn))),
];

function cycle(random: Random, periodMs: number): Shape {
  const [wave, phase] = [random.pick(WAVES), random.between(0, 1)];
  const bytes = random.logBetween(20 * MIB, 200 * MIB);
  return {
    extraAt: (atMs) => extraOf(bytes * wave((atMs / periodMs + phase) % 1)),
  };
}

/** A cache that starts empty with each process. */
export function cache(random: Random, longestMs = 3 * DAY_MS): Shape {
  const bytes = random.logBetween(30 * MIB, 300 * MIB);
  const fillMs = random.logBetween(2 * HOUR_MS, longestMs);
  return {
    extraAt: (atMs, startMs) => extraOf(bytes * (1 - Math.exp((startMs - atMs) / fillMs))),
  };
}

/** A cache with a limit on its entries, which is a straight line until it is full. */
function evenCache(random: Random): Shape {
  const bytes = random.logBetween(30 * MIB, 300 * MIB);
  const fillMs = random.logBetween(2 * HOUR_MS, WEEK_MS);
  return { extraAt: (atMs, startMs) => extraOf(bytes * Math.min(1, (atMs - startMs) / fillMs)) };
}

/** As real programs settle: in uneven stairs that come ever more rarely. */
function stairs(random: Random): Shape {
  const [bytes, count] = [random.logBetween(30 * MIB, 300 * MIB), random.integer(3, 12)];
  const agesMs = Array.from({ length: count }, () => random.logBetween(HOUR_MS / 4, 3 * DAY_MS));
  return {
    extraAt: (atMs, startMs) =>
      extraOf((bytes * agesMs.filter((ageMs) => ageMs < atMs - startMs).length) / count),
  };
}

/** A pod that mounts hundreds of ConfigMaps, at the cost that was recorded for each. */
function watches(random: Random): Shape {
  const [count, fromMs] = [random.between(100, 600), random.between(0, 3 * WEEK_MS)];
  const held = { rss: 90 * KIB * count, heap: 16 * KIB * count, stacks: 40 * KIB * count };
  return {
    extraAt: (atMs) => (atMs < fromMs ? NOTHING : { ...held, goroutines: 5 * count, fds: 0 }),
  };
}

/** Work that comes every few days, holds memory for some hours and gives it back. */
function bursts(random: Random): Shape {
  const all = Array.from({ length: 8 }, () => ({
    fromMs: random.between(0, 4 * WEEK_MS),
    lengthMs: random.between(HOUR_MS, 12 * HOUR_MS),
    extra: extraOf(random.logBetween(20 * MIB, 200 * MIB)),
  }));
  return {
    extraAt: (atMs) =>
      all.find(({ fromMs, lengthMs }) => atMs >= fromMs && atMs < fromMs + lengthMs)?.extra ??
      NOTHING,
  };
}

export const HARMLESS_SHAPES = {
  plain: () => ({ extraAt: () => NOTHING }),
  'weekly pods': (random) => ({ extraAt: () => NOTHING, weekendDip: random.between(0.3, 0.8) }),
  'weekly cycle': (random) => cycle(random, WEEK_MS),
  'daily cycle': (random) => cycle(random, DAY_MS),
  cache: (random) => cache(random),
  'nightly restart': (random) => ({ ...cache(random, 6 * HOUR_MS), restartsNightly: true }),
  'even cache': evenCache,
  stairs,
  watches,
  bursts,
} satisfies Record<string, (random: Random) => Shape>;

export interface Leak {
  readonly rssBytesPerDay: number;
  readonly onsetMs: number;
  /** Its pace follows the node's work: from half to one and a half times, every half day. */
  readonly isUneven?: boolean;
}

/** What a leak has added by each time, if nothing restarts. */
export function courseOf(leak: Leak, random?: Random): (atMs: number) => number {
  const { rssBytesPerDay, onsetMs, isUneven } = leak;
  if (!isUneven || !random)
    return (atMs) => (Math.max(0, atMs - onsetMs) / DAY_MS) * rssBytesPerDay;
  const totals = [0];
  while (totals.length < 80)
    totals.push(totals.at(-1)! + (rssBytesPerDay / 2) * random.between(0.5, 1.5));
  return (atMs) => {
    const halfDays = Math.max(0, atMs - onsetMs) / (DAY_MS / 2);
    const whole = Math.floor(halfDays);
    return totals[whole] + (totals[whole + 1] - totals[whole]) * (halfDays - whole);
  };
}

export function leaking(kind: LeakKind, course: (atMs: number) => number): Shape {
  return { extraAt: (atMs, startMs) => extraOf(course(atMs) - course(startMs), kind) };
}
