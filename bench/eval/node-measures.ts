import { type Diagnosis, severityRank } from '../../src/core/node/diagnosis.ts';
import { groupBy } from '../../src/core/node/group-by.ts';
import { DAY_MS, HOUR_MS, MIB, SECOND_MS } from '../../src/core/node/units.ts';
import { presumed } from '../../src/features/nodes/rules/causes.ts';
import { type Count, countOf, type Measure, type Target, total } from './measure.ts';
import { WEEK_MS } from './shapes.ts';
import type { Course, LeakingLife, Life } from './synthetic.ts';

const isLeak = ({ verdict }: Diagnosis): boolean => verdict === 'leak';
const isUnwell = ({ verdict }: Diagnosis): boolean => verdict === 'leak' || verdict === 'suspect';

/** Whether it would be alerted on, under the default `ALERT_MIN_SEVERITY`. */
function pages(diagnosis: Diagnosis): boolean {
  return (
    presumed(diagnosis).leak !== null && severityRank(diagnosis.severity) >= severityRank('high')
  );
}

/** A line with its target, and under it the same count for each kind of case. */
function lines<T>(
  name: string,
  target: Target | undefined,
  cases: readonly T[],
  count: (each: T) => Count,
  ...kinds: ((each: T) => string)[]
): Measure[] {
  const parts = kinds.flatMap((kindOf) =>
    [...groupBy(cases, kindOf)].sort(([a], [b]) => a.localeCompare(b)),
  );
  return [
    { name, target, count: total(cases.map(count)) },
    ...parts.map(([kind, some]) => ({ name: `  ${kind}`, count: total(some.map(count)) })),
  ];
}

/** Every hour of every life counts, from the first reading on. */
export function healthyMeasures(
  lives: readonly Life[],
  mostSuspect: number,
  countEveryMs = HOUR_MS,
): Measure[] {
  const results = lives.map(({ name, judged }) => {
    const [weeks, leaks, paged] = [new Set<number>(), new Set<number>(), new Set<number>()];
    const suspect = { part: 0, whole: 0 };
    for (const { atMs, verdicts, isFilling } of judged) {
      const week = Math.floor(atMs / WEEK_MS);
      weeks.add(week);
      if (verdicts.some(isLeak)) leaks.add(week);
      if (isFilling || verdicts.some(pages)) paged.add(week);
      if (atMs % countEveryMs !== 0) continue;
      suspect.whole++;
      if (verdicts.some(isUnwell)) suspect.part++;
    }
    const ofWeeks = ({ size }: Set<number>): Count => ({ part: size, whole: weeks.size });
    return { name, leak: ofWeeks(leaks), page: ofWeeks(paged), suspect };
  });
  const kinds = new Set(lives.map(({ name }) => name)).size > 1 ? [({ name }) => name] : [];
  return [
    ...lines(
      'Healthy node-weeks that ever show leak',
      { under: 200 },
      results,
      ({ leak }) => leak,
      ...kinds,
    ),
    ...lines('Healthy node-weeks that page', { under: 2000 }, results, ({ page }) => page),
    ...lines(
      'Healthy node-hours with a suspect',
      { atMost: mostSuspect },
      results,
      ({ suspect }) => suspect,
      ...kinds,
    ),
  ];
}

const NOTICE_MS = 48 * HOUR_MS;
const PROOF_MS = 14 * DAY_MS;
const PROOF_BYTES = 500 * MIB;
const WARNING_MS = 6 * HOUR_MS;
const STEP_MS = HOUR_MS / 12;

/** When it has leaked this much; Infinity if not within 14 days, or if restarts keep freeing it. */
function timeOf({ onsetMs, bytesAt, isNightly }: Course, bytes: number): number {
  for (let atMs = onsetMs; !isNightly && atMs <= onsetMs + PROOF_MS; atMs += STEP_MS) {
    if (bytesAt(atMs) >= bytes) return atMs;
  }
  return Infinity;
}

function follow({ name, course, judged }: LeakingLife) {
  const { onsetMs } = course;
  const dueMs = Math.min(onsetMs + PROOF_MS, timeOf(course, PROOF_BYTES));
  const evictionMs = timeOf(course, course.roomBytes);
  const first = { unwell: Infinity, leak: Infinity, page: Infinity };
  const forecasts: boolean[] = [];
  for (const { atMs, verdicts, isFilling } of judged) {
    if (verdicts.some(isUnwell)) first.unwell = Math.min(first.unwell, atMs);
    if (verdicts.some(isLeak)) first.leak = Math.min(first.leak, atMs);
    if (isFilling || verdicts.some(pages)) first.page = Math.min(first.page, atMs);
    const leftSeconds = (evictionMs - atMs) / SECOND_MS;
    const isAhead = leftSeconds > 0 && leftSeconds < Infinity;
    const forecast = verdicts[0]?.forecast;
    if (forecast && isAhead && atMs % HOUR_MS === 0) {
      forecasts.push(
        forecast.earliestSeconds <= leftSeconds && leftSeconds <= forecast.latestSeconds,
      );
    }
    if (!isAhead && (first.leak <= atMs || atMs > Math.max(dueMs, onsetMs + NOTICE_MS))) break;
  }
  return {
    name,
    course,
    noticed: countOf([first.unwell], (atMs) => atMs <= onsetMs + NOTICE_MS),
    shown: countOf([first.leak], (atMs) => atMs <= dueMs),
    late: countOf(
      evictionMs >= onsetMs + DAY_MS && evictionMs < Infinity ? [first.page] : [],
      (atMs) => atMs > evictionMs - WARNING_MS,
    ),
    forecasts: countOf(forecasts, Boolean),
  };
}

export function leakMeasures(lives: readonly LeakingLife[], shownHeldTo?: number): Measure[] {
  const results = lives.map(follow);
  const kind = ({ name }: Life): string => name;
  const pace = ({ course }: { course: Course }): string =>
    course.bytesPerDay < 100 * MIB ? 'pace: 20 to 100 MiB a day' : 'pace: over 100 MiB a day';
  const room = ({ course }: { course: Course }): string =>
    course.roomBytes < 128 * MIB ? 'room: 16 to 128 MiB' : 'room: over 128 MiB';
  return [
    ...lines(
      'Leaks not green within 48 hours',
      { atLeast: 0.95 },
      results,
      (each) => each.noticed,
      kind,
      pace,
    ),
    ...lines(
      'Leaks shown by 14 days or 500 MiB',
      { atLeast: 0.95, heldTo: shownHeldTo },
      results,
      (each) => each.shown,
      kind,
      pace,
    ),
    ...lines(
      "Evictions after a day or more, with under 6 hours' page",
      'none',
      results,
      (each) => each.late,
      room,
    ),
    ...lines(
      'Forecasts that hold the time of eviction',
      { atLeast: 0.9 },
      results,
      (each) => each.forecasts,
      kind,
    ),
  ];
}

export function slowLeakMeasures(lives: readonly LeakingLife[]): Measure[] {
  const results = lives.map(({ name, judged }) => {
    for (const { verdicts } of judged) if (verdicts.some(isLeak)) return { name, isShown: true };
    return { name, isShown: false };
  });
  const kinds = new Set(lives.map(({ name }) => name)).size > 1 ? [({ name }) => name] : [];
  return lines(
    '8 MiB a day, shown within four weeks',
    { atLeast: 0.95 },
    results,
    (each) => countOf([each], ({ isShown }) => isShown),
    ...kinds,
  );
}
