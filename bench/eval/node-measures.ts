import { groupBy } from '../../src/core/node/group-by.ts';
import { HOUR_MS, MIB } from '../../src/core/node/units.ts';
import { type Count, type Measure, countOf, total } from './measure.ts';
import type { Noise } from './noise.ts';
import { WEEK_MS } from './shapes.ts';
import {
  type Judged,
  type Life,
  healthyLife,
  judgeLife,
  leakingLife,
  nightlyLeakLife,
  stoppedLeakLife,
  unevenLeakLife,
} from './synthetic.ts';

export interface Trial {
  readonly noise: Noise;
  /** That many seeds, from the first. */
  readonly seeds: (count: number) => number[];
}

const DEADLINE_MS = 48 * HOUR_MS;
const isLeak = ({ verdict }: Judged): boolean => verdict === 'leak';

export function healthyMeasures({ noise, seeds }: Trial, nodes: number): Measure[] {
  const lives = seeds(nodes).map((seed) => {
    const life = healthyLife(seed);
    return { shape: life.shape, ...summarise(judgeLife(life, noise)) };
  });
  const over = (some: typeof lives, key: keyof ReturnType<typeof summarise>): Count =>
    total(some.map((life) => life[key]));
  const byShape = [...groupBy(lives, ({ shape }) => shape)].sort(([a], [b]) => a.localeCompare(b));
  return [
    {
      name: 'Healthy node-weeks that ever show leak',
      count: over(lives, 'leak'),
      target: { under: 2000 },
    },
    { name: '  at high or critical', count: over(lives, 'urgent'), target: 'none' },
    ...byShape.map(([shape, some]) => ({ name: `  ${shape}`, count: over(some, 'leak') })),
    { name: "  all, with each shape's first rise counted", count: over(lives, 'everLeak') },
    { name: 'Healthy verdicts that are suspect', count: over(lives, 'suspect') },
  ];
}

function summarise(
  verdicts: readonly Judged[],
): Record<'leak' | 'urgent' | 'everLeak' | 'suspect', Count> {
  const weeksOf = (some: readonly Judged[]): Judged[][] => [
    ...groupBy(some, ({ atMs }) => Math.floor(atMs / WEEK_MS)).values(),
  ];
  const later = verdicts.filter(({ isFirstRise }) => !isFirstRise);
  const weeks = weeksOf(later);
  return {
    leak: countOf(weeks, (week) => week.some(isLeak)),
    urgent: countOf(weeks, (week) => week.some((each) => isLeak(each) && each.severity !== 'low')),
    everLeak: countOf(weeksOf(verdicts), (week) => week.some(isLeak)),
    suspect: countOf(later, ({ verdict }) => verdict === 'suspect'),
  };
}

export function leakMeasures({ noise, seeds }: Trial, nodes: number): Measure[] {
  const lives = seeds(nodes).map((seed) => {
    const life = leakingLife(seed);
    const shownAtMs = judgeLife(life, noise).find(isLeak)?.atMs ?? Infinity;
    return { isSlow: life.rssBytesPerDay < 40 * MIB, shownAfterMs: shownAtMs - life.judgedFromMs };
  });
  const shown = (some: typeof lives, withinMs: number): Count =>
    countOf(some, ({ shownAfterMs }) => shownAfterMs <= withinMs);
  const judged = (lifeOf: (seed: number) => Life): Judged[][] =>
    seeds(Math.ceil(nodes / 20)).map((seed) => judgeLife(lifeOf(seed), noise));
  const slow = lives.filter(({ isSlow }) => isSlow);
  return [
    {
      name: 'Leaks on one node, shown within 48 h',
      count: shown(lives, DEADLINE_MS),
      target: { atLeast: 0.95 },
    },
    { name: '  of 20 to 40 MiB a day', count: shown(slow, DEADLINE_MS) },
    { name: '  within 24 h', count: shown(lives, DEADLINE_MS / 2) },
    {
      name: 'Uneven leaks: hours of days 3 to 7 at leak',
      count: countOf(judged(unevenLeakLife).flat(), isLeak),
    },
    {
      name: 'Leaks behind a nightly restart, shown on day 7',
      count: countOf(judged(nightlyLeakLife), (verdicts) => verdicts.some(isLeak)),
    },
    {
      name: 'Leaks that stopped at 1 GiB: hours not healthy',
      count: countOf(judged(stoppedLeakLife).flat(), ({ verdict }) => verdict !== 'healthy'),
    },
  ];
}
