/**
 * Measures the classifier, and exits with 1 if it misses a target.
 *
 *   npm run eval -- [FOLDER] [--quick] [--seed N] [--only PART]...
 */
import { parseArgs } from 'node:util';
import { formatDuration } from '../../src/core/node/units.ts';
import { contextLeakMeasures, firstSweepMeasures } from './fleet-measures.ts';
import type { Measure } from './measure.ts';
import { type Trial, healthyMeasures, leakMeasures } from './node-measures.ts';
import { recordedNoise } from './noise.ts';
import { reportOthers } from './others.ts';
import { isRight, judgeRecordings, type SeriesResult } from './recorded.ts';
import { isMet, ratioText, tableOf } from './table.ts';

/** The thresholds were chosen on seeds below this one. */
const FIRST_REPORTING_SEED = 2_000_000;

const SIZES = {
  full: {
    healthyNodes: 2000,
    leakingNodes: 1000,
    fleets: { leaking: 100, healthy: 1500 },
    contextLeak: { nodes: 5000, sweeps: 72 },
  },
  quick: {
    healthyNodes: 24,
    leakingNodes: 100,
    fleets: { leaking: 20, healthy: 100 },
    contextLeak: { nodes: 500, sweeps: 3 },
  },
};

const PARTS = ['healthy', 'leaks', 'fleets', 'sweeps', 'others'];

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    quick: { type: 'boolean' },
    only: { type: 'string', multiple: true, default: PARTS },
    seed: { type: 'string', default: String(FIRST_REPORTING_SEED) },
  },
});
const firstSeed = Number(flags.seed);
if (!Number.isSafeInteger(firstSeed)) throw new Error('--seed takes a whole number.');

if (!flags.only.every((part) => PARTS.includes(part)))
  throw new Error(`--only takes one of: ${PARTS.join(', ')}.`);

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

const folder = positionals[0] ?? 'recordings';
console.log(`Recordings in ${folder} (h healthy, s suspect, l leak, u unknown)`);
const recordingsPass = reportRecordings(await judgeRecordings(folder));

const isQuick = flags.quick === true;
const sizes = SIZES[isQuick ? 'quick' : 'full'];
const trial: Trial = {
  noise: await recordedNoise(),
  seeds: (length) => Array.from({ length }, (_, at) => firstSeed + at),
};
console.log(`\nSynthetic kubelets, seeds from ${firstSeed}`);
const measures: Measure[] = [];
for (const [part, measure] of Object.entries({
  healthy: () => healthyMeasures(trial, sizes.healthyNodes),
  leaks: () => leakMeasures(trial, sizes.leakingNodes),
  fleets: () => firstSweepMeasures(trial, sizes.fleets),
  sweeps: () => contextLeakMeasures(trial, sizes.contextLeak),
})) {
  if (!flags.only.includes(part)) continue;
  const some = await measure();
  console.log(`\n${tableOf(some, isQuick)}`);
  measures.push(...some);
}

const othersPass = !flags.only.includes('others') || reportOthers(firstSeed, isQuick);

const passes = recordingsPass && othersPass && measures.every((measure) => isMet(measure, isQuick));
const passed = isQuick ? "Nothing is outside a quick run's wider bounds." : 'Every target is met.';
console.log(`\n${passes ? passed : 'A target is missed.'}`);
process.exitCode = passes ? 0 : 1;
