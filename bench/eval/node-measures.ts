import { groupBy } from '../../src/core/node/group-by.ts';
import { HOUR_MS, MIB } from '../../src/core/node/units.ts';
import type { Classifier } from './classifier.ts';
import { type Count, type Measure, countOf, tally } from './measure.ts';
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
  readonly classifiers: readonly Classifier[];
  readonly noise: Noise;
  /** That many seeds, from the first. */
  readonly seeds: (count: number) => number[];
}

/** The first release is slow, and errs so often that a few nodes measure it. */
const COMPARED_HEALTHY_NODES = 128;
const DEADLINE_MS = 48 * HOUR_MS;
const isLeak = ({ verdict }: Judged): boolean => verdict === 'leak';

export function healthyMeasures({ classifiers, noise, seeds }: Trial, nodes: number): Measure[] {
  const lives = seeds(nodes).map((seed, at) => {
    const life = healthyLife(seed);
    const judges = at < COMPARED_HEALTHY_NODES ? classifiers : classifiers.slice(0, 1);
    return { shape: life.shape, results: judgeLife(life, noise, judges).map(summarise) };
  });
  const over = (some: typeof lives, key: keyof ReturnType<typeof summarise>): Count[] =>
    tally(
      some.map(({ results }) => results),
      (result) => result[key],
    );
  const byShape = [...groupBy(lives, ({ shape }) => shape)].sort(([a], [b]) => a.localeCompare(b));
  return [
    {
      name: 'Healthy node-weeks that ever show leak',
      counts: over(lives, 'leak'),
      target: { under: 2000 },
    },
    { name: '  at high or critical', counts: over(lives, 'urgent'), target: 'none' },
    ...byShape.map(([shape, some]) => ({ name: `  ${shape}`, counts: over(some, 'leak') })),
    { name: "  all, with each shape's first rise counted", counts: over(lives, 'everLeak') },
    { name: 'Healthy verdicts that are suspect', counts: over(lives, 'suspect') },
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

export function leakMeasures({ classifiers, noise, seeds }: Trial, nodes: number): Measure[] {
  const lives = seeds(nodes).map((seed) => {
    const life = leakingLife(seed);
    const shownWithin = (withinMs: number) => (verdicts: readonly Judged[]) =>
      verdicts.some((each) => isLeak(each) && each.atMs - life.judgedFromMs <= withinMs);
    const results = judgeLife(life, noise, classifiers);
    return {
      isSlow: life.rssBytesPerDay < 40 * MIB,
      inTime: results.map(shownWithin(DEADLINE_MS)),
      inADay: results.map(shownWithin(DEADLINE_MS / 2)),
    };
  });
  const shown = (some: typeof lives, key: 'inTime' | 'inADay'): Count[] =>
    tally(
      some.map((life) => life[key]),
      Boolean,
    );
  const judged = (lifeOf: (seed: number) => Life): Judged[][][] =>
    seeds(Math.ceil(nodes / 20)).map((seed) => judgeLife(lifeOf(seed), noise, classifiers));
  const slow = lives.filter(({ isSlow }) => isSlow);
  return [
    {
      name: 'Leaks on one node, shown within 48 h',
      counts: shown(lives, 'inTime'),
      target: { atLeast: 0.95 },
    },
    { name: '  of 20 to 40 MiB a day', counts: shown(slow, 'inTime') },
    { name: '  within 24 h', counts: shown(lives, 'inADay') },
    {
      name: 'Uneven leaks: hours of days 3 to 7 at leak',
      counts: tally(judged(unevenLeakLife), (verdicts) => countOf(verdicts, isLeak)),
    },
    {
      name: 'Leaks behind a nightly restart, shown on day 7',
      counts: tally(judged(nightlyLeakLife), (verdicts) => verdicts.some(isLeak)),
    },
    {
      name: 'Leaks that stopped at 1 GiB: hours not healthy',
      counts: tally(judged(stoppedLeakLife), (verdicts) =>
        countOf(verdicts, ({ verdict }) => verdict !== 'healthy'),
      ),
    },
  ];
}
