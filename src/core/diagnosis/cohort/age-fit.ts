import { groupBy } from '../../node/group-by.ts';
import { DAY_MS } from '../../node/units.ts';
import type { Signal } from '../components/spec.ts';
import { type Fit, fitGrowth } from '../model/fit.ts';
import { quantile } from '../statistics.ts';
import { FLEET } from '../thresholds.ts';
import { usualPrior } from '../trend.ts';
import type { Sample } from './member.ts';

/** More nodes would tell no more. */
const MAX_SAMPLES = 150;

/**
 * Processes of one pool, in order of age, are the curve of one process that nobody watched. So the
 * growth model judges them, with a level for each pool. `controls` run another version, and show
 * how large these were at their start.
 */
export function fitByAge(
  all: readonly Sample[],
  signal: Signal,
  controls: readonly Sample[] = [],
): Fit | null {
  const warm = all
    .filter(({ days }) => days * DAY_MS >= FLEET.leastAgeMs)
    .sort((a, b) => a.days - b.days);
  if (warm.length < FLEET.leastNodes) return null;
  const samples = [...evenly(controls).map((each) => ({ ...each, days: 0 })), ...evenly(warm)];
  const runs = [...groupBy(samples, ({ pool }) => pool).values()].map((pool) => ({
    startMs: 0,
    points: pool.map(({ days, value, load }) => ({ atMs: days * DAY_MS, value, load: load ?? 0 })),
  }));
  const value = quantile(
    samples.map((each) => each.value),
    0.1,
  );
  const usual = usualPrior(signal, { atMs: 0, value, load: 0 });
  return fitGrowth(runs, {
    ...usual,
    least: FLEET.leasts * usual.least,
    odds: FLEET.odds,
    isFleet: true,
  });
}

function evenly(samples: readonly Sample[]): Sample[] {
  const stride = Math.ceil(samples.length / MAX_SAMPLES);
  return samples.filter((_, at) => at % stride === 0);
}
