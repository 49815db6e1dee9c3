/**
 * Measures the classifier, and exits with 1 if it misses a target.
 *
 *   npm run eval -- [FOLDER] [--quick] [--seed N] [--scale SHARE] [--only PART]...
 */
import { parseArgs } from 'node:util';
import { formatDuration, HOUR_MS, MIB } from '../../src/core/node/units.ts';
import { fillingMeasures } from './filling.ts';
import { contextLeakMeasures, firstSweepMeasures } from './fleet-measures.ts';
import type { Measure, Trial } from './measure.ts';
import { healthyMeasures, leakMeasures, slowLeakMeasures } from './node-measures.ts';
import { recordedNoise } from './noise.ts';
import { healthyKubelet, healthyOthers, leakingKubelet, leakingOther } from './synthetic.ts';
import { isRight, judgeRecordings, type SeriesResult } from './recorded.ts';
import { isMet, ratioText, tableOf } from './table.ts';

/** The thresholds were chosen on seeds below this one. */
const FIRST_REPORTING_SEED = 2_000_000;

const SLOW_BYTES_PER_DAY = 8 * MIB;

/** A healthy host gains 500 MiB too often for 95% of leaks to be shown by then. */
const OTHERS_SHOWN = 0.88;

/** A false leak is a suspect first, so a quick run can look less often until there is one. */
const QUICK_EVERY_MS = 5 * HOUR_MS;

interface Part {
  /** How many cases a full run has, and a quick one. */
  readonly sizes: readonly [full: number, quick: number];
  readonly measure: (trial: Trial, size: number) => Measure[] | Promise<Measure[]>;
}

const PARTS: Readonly<Record<string, Part>> = {
  healthy: {
    sizes: [550, 250],
    measure: ({ noise, seeds, isQuick }, size) => {
      const calmEveryMs = isQuick ? QUICK_EVERY_MS : undefined;
      const lives = seeds(size).map((seed) => healthyKubelet(seed, { noise, calmEveryMs }));
      return healthyMeasures(lives, 0.1, calmEveryMs);
    },
  },
  peers: {
    sizes: [200, 0],
    measure: ({ noise, seeds }, size) =>
      healthyMeasures(
        seeds(size).map((seed) => healthyKubelet(seed, { noise, hasPeers: true })),
        0.03,
      ),
  },
  leaks: {
    sizes: [800, 60],
    measure: ({ noise, seeds }, size) => [
      ...leakMeasures(
        seeds(size).map((seed) => leakingKubelet(seed, { noise, hasPeers: seed % 5 === 0 })),
      ),
      ...slowLeakMeasures(
        seeds(size / 4).map((seed) =>
          leakingKubelet(seed, { noise, bytesPerDay: SLOW_BYTES_PER_DAY }),
        ),
      ),
    ],
  },
  others: {
    sizes: [2020, 40],
    measure: ({ seeds }, size) => healthyMeasures(seeds(size).map(healthyOthers), 0.1),
  },
  'other-leaks': {
    sizes: [600, 0],
    measure: ({ noise, seeds }, size) => [
      ...leakMeasures(
        seeds(size).map((seed) => leakingOther(seed, { noise })),
        OTHERS_SHOWN,
      ),
      ...slowLeakMeasures(
        seeds(size / 4).map((seed) =>
          leakingOther(seed, { noise, bytesPerDay: SLOW_BYTES_PER_DAY }),
        ),
      ),
    ],
  },
  filling: { sizes: [1200, 30], measure: ({ seeds }, size) => fillingMeasures(seeds(size)) },
  fleets: {
    sizes: [6000, 150],
    measure: (trial, size) => firstSweepMeasures(trial, { leaking: size / 10, healthy: size }),
  },
  sweeps: {
    sizes: [5000, 500],
    measure: (trial, nodes) => contextLeakMeasures(trial, { nodes, sweeps: nodes > 500 ? 72 : 3 }),
  },
};
const NAMES = ['recordings', ...Object.keys(PARTS)];

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    quick: { type: 'boolean' },
    only: { type: 'string', multiple: true, default: NAMES },
    seed: { type: 'string', default: String(FIRST_REPORTING_SEED) },
    scale: { type: 'string', default: '1' },
  },
});
const [firstSeed, scale] = [Number(flags.seed), Number(flags.scale)];
if (!Number.isSafeInteger(firstSeed)) throw new Error('--seed takes a whole number.');
if (!(scale > 0 && scale < Infinity)) throw new Error('--scale takes a number above 0.');
if (!flags.only.every((part) => NAMES.includes(part)))
  throw new Error(`--only takes one of: ${NAMES.join(', ')}.`);

function ratio(part: number, whole: number): string {
  return ratioText({ part, whole });
}

function reportRecordings(results: readonly SeriesResult[]): boolean {
  for (const result of results) {
    const { name, label, prefixes, detectedAfterMs } = result;
    const last = prefixes.at(-1);
    const mark = label ? (isRight(result) ? 'right' : 'WRONG') : 'no label';
    const verdict = last?.leak ? `${last.leak.id}, ${last.leak.site}` : last?.verdict;
    const after =
      detectedAfterMs === null ? '' : `; first leak after ${formatDuration(detectedAfterMs)}`;
    const course = prefixes.map((diagnosis) => diagnosis.verdict.charAt(0)).join('');
    console.log(`  ${name}: ${mark}: ${verdict}${after} [${course}]`);
  }
  const labelled = results.filter(({ label }) => label);
  const leaking = labelled.filter(({ label }) => label?.leak);
  const verdicts = (series: readonly SeriesResult[]) => series.flatMap(({ prefixes }) => prefixes);
  const alarms = (series: readonly SeriesResult[]) =>
    verdicts(series).filter(({ leak }) => leak).length;
  console.log(`  precision, by snapshot: ${ratio(alarms(leaking), alarms(labelled))}`);
  console.log(`  recall, by snapshot:    ${ratio(alarms(leaking), verdicts(leaking).length)}`);
  console.log(`  recall, by series:      ${ratio(leaking.filter(isRight).length, leaking.length)}`);
  return results.length > 0 && labelled.every(isRight);
}

let passes = true;
if (flags.only.includes('recordings')) {
  const folder = positionals[0] ?? 'recordings';
  console.log(`Recordings in ${folder} (h healthy, s suspect, l leak, u unknown)`);
  passes = reportRecordings(await judgeRecordings(folder));
}

const isQuick = flags.quick === true;
const trial: Trial = {
  isQuick,
  noise: await recordedNoise(),
  seeds: (length) => Array.from({ length }, (_, at) => firstSeed + at),
};
for (const [name, { sizes, measure }] of Object.entries(PARTS)) {
  const size = Math.ceil(scale * sizes[isQuick ? 1 : 0]);
  if (size === 0 || !flags.only.includes(name)) continue;
  const before = process.cpuUsage();
  const measures = await measure(trial, size);
  const seconds = Math.round(process.cpuUsage(before).user / 1e6);
  console.log(
    `\n${name}: seeds from ${firstSeed}, ${seconds} s of CPU\n${tableOf(measures, isQuick)}`,
  );
  passes &&= measures.every((each) => isMet(each, isQuick));
}

const passed = isQuick
  ? "Nothing is outside a quick run's bounds."
  : 'Every target is met, or the bound that it is held to.';
console.log(`\n${passes ? passed : 'A target is missed.'}`);
process.exitCode = passes ? 0 : 1;
