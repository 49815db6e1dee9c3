/**
 * Measures the classifier, and exits with 1 if it misses a target.
 *
 *   npm run eval -- [FOLDER] [--quick] [--seed N]
 */
import { parseArgs } from 'node:util';
import { poissonAtLeast, quantile, sum } from '../../src/diagnosis/statistics.ts';
import { formatCount, formatDuration, HOUR_MS, MIB } from '../../src/model/units.ts';
import { recordedNoise } from './noise.ts';
import { isRight, judgeRecordings, type SeriesResult } from './recorded.ts';
import { judgeWeek, type WeekResult } from './synthetic.ts';
import { syntheticWeek } from './synthetic-week.ts';

/** The thresholds were chosen on seeds below this one. */
const FIRST_REPORTING_SEED = 1_000_000;
const DEADLINE_MS = 48 * HOUR_MS;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    quick: { type: 'boolean' },
    seed: { type: 'string', default: String(FIRST_REPORTING_SEED) },
  },
});
const firstSeed = Number(flags.seed);
if (!Number.isSafeInteger(firstSeed)) throw new Error('--seed takes a whole number.');

function ratio(part: number, whole: number): string {
  const percent = whole === 0 ? 'n/a' : `${((100 * part) / whole).toFixed(2)}%`;
  return `${percent} (${formatCount(part)} of ${formatCount(whole)})`;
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

function reportWeeks(leaking: readonly WeekResult[], healthy: readonly WeekResult[]): boolean {
  const total = (
    weeks: readonly WeekResult[],
    key: Exclude<keyof WeekResult, 'leak' | 'detectedAfterMs'>,
  ) => sum(weeks.map((week) => week[key]));
  const alarms = (weeks: readonly WeekResult[], withinMs = Infinity) =>
    weeks.filter(({ detectedAfterMs }) => detectedAfterMs !== null && detectedAfterMs <= withinMs)
      .length;
  const delays = leaking.flatMap(({ detectedAfterMs }) => detectedAfterMs ?? []);
  const hours = (share: number): string => `${Math.round(quantile(delays, share) / HOUR_MS)} h`;
  const slowest = leaking.filter(({ leak }) => leak && leak.rssBytesPerDay < 40 * MIB);
  const urgent = healthy.filter(({ urgentHours }) => urgentHours > 0).length;
  const lines = {
    'precision, by week': ratio(alarms(leaking), alarms(leaking) + alarms(healthy)),
    'recall, by week': ratio(alarms(leaking), leaking.length),
    'leaks shown within 48 h': ratio(alarms(leaking, DEADLINE_MS), leaking.length),
    '  of 20 to 40 MiB a day': ratio(alarms(slowest, DEADLINE_MS), slowest.length),
    'time to detection': `median ${hours(0.5)}, 95th percentile ${hours(0.95)}`,
    'later hours still leak': ratio(
      total(leaking, 'leakHours'),
      total(leaking, 'hoursSinceDetection'),
    ),
    'healthy weeks ever leak': ratio(alarms(healthy), healthy.length),
    '  at high or critical': ratio(urgent, healthy.length),
    'healthy hours suspect': ratio(total(healthy, 'suspectHours'), total(healthy, 'hours')),
  };
  for (const [name, value] of Object.entries(lines))
    console.log(`  ${`${name}:`.padEnd(26)}${value}`);
  // A few hundred weeks cannot measure 1 in 1,000: they can only show a rate that is clearly above it.
  const allowed = healthy.length / 1000;
  const isRare = flags.quick
    ? poissonAtLeast(alarms(healthy), allowed) > 0.01
    : alarms(healthy) < allowed;
  return isRare && urgent === 0 && alarms(leaking, DEADLINE_MS) >= 0.95 * leaking.length;
}

const folder = positionals[0] ?? 'recordings';
console.log(`Recordings in ${folder} (h healthy, s suspect, l leak, u unknown)`);
const recordingsPass = reportRecordings(await judgeRecordings(folder));

const [leakingWeeks, healthyWeeks] = flags.quick ? [200, 300] : [500, 20_000];
console.log(`\nSynthetic weeks, seeds from ${firstSeed}, judged hourly from metrics alone`);
const noise = await recordedNoise();
const weeks = (length: number, leaks: boolean): WeekResult[] =>
  Array.from({ length }, (_, at) => judgeWeek(syntheticWeek(firstSeed + at, leaks, noise)));
const weeksPass = reportWeeks(weeks(leakingWeeks, true), weeks(healthyWeeks, false));

console.log(recordingsPass && weeksPass ? '\nEvery target is met.' : '\nA target is missed.');
process.exitCode = recordingsPass && weeksPass ? 0 : 1;
