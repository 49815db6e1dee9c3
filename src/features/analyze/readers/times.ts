import { memoize } from 'es-toolkit/function';
import { DateTime } from 'luxon';
import { ProblemError } from '../../../core/node/problem.ts';
import { DAY_MS } from '../../../core/node/units.ts';

/** Which comes first in a date such as 01/02/2026. */
type DateOrder = 'month' | 'day';

const OPTIONS = { zone: 'utc', locale: 'en-US' } as const;
/** Formats of a text that `simplify` has left with only spaces between the parts of its date. */
const NAMED_MONTHS = ['MMM', 'MMMM'].flatMap((month) => [
  `d ${month} yy`,
  `${month} d yy`,
  `yyyy ${month} d`,
]);
const DATES: Readonly<Record<DateOrder, readonly string[]>> = {
  month: ['yyyy M d', 'M d yy', ...NAMED_MONTHS],
  day: ['yyyy M d', 'd M yy', ...NAMED_MONTHS],
};
const CLOCK =
  /(?:T|\b)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?(?:\s?([ap])\.?m\b\.?)?\s?(?:Z|UTC|GMT)?\s?(?:([+-]\d\d):?(\d\d)?\b)?(?:\s?\(?(?!MAY|MAR|[A-Z]{2}[BCGLNPRV]\b|OCT)[A-Z]{3,4}\b\)?)?/i;
const WEEKDAY = /\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|\bat\b|(?<=\d)(st|nd|rd|th)\b/gi;
const MAX_LENGTH = 60;
/** A pattern for what `date` prints. Its zone tells it from `ps -o lstart`. */
export const DATE_OUTPUT = String.raw`[A-Z][a-z]{2} (?:[A-Z][a-z]{2} [ \d]?\d \d\d:\d\d:\d\d(?: [AP]M)? [A-Z+-][A-Z\d]{1,4} \d{4}|[ \d]?\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d(?: [AP]M)? [A-Z]{3,4})`;

/** Day 0 of a spreadsheet's dates, in days before 1970. */
const SPREADSHEET_EPOCH_DAYS = 25_569;
const EARLIEST_MS = Date.UTC(2010, 0);
const LATEST_MS = Date.UTC(2100, 0);

export function badTable(cause: string, next: string): ProblemError {
  return new ProblemError({ code: 'bad-table', cause, next });
}

export function eitherOrder(where: string, text: string): ProblemError {
  return badTable(
    `${where} has "${text}", in which the day or the month may come first.`,
    'Write dates as `2026-06-17`, or with the name of the month.',
  );
}

const parserOf = memoize((format: string) => DateTime.buildFormatParser(format, OPTIONS));

/**
 * Makes a reader of dates with times, which gives null for any other text. A time without an offset
 * is taken as UTC. Each day is parsed once, since a table has thousands of rows for one.
 */
export function timeReader(order: DateOrder): (text: string) => number | null {
  const readDate = memoize((date: string) => midnightOf(date, order));
  return (text) => {
    if (text.length > MAX_LENGTH || !/\d/.test(text)) return null;
    if (/^\d+([.,]\d+)?(e\+?\d+)?$/i.test(text)) return fromNumber(Number(text.replace(',', '.')));
    if (/^\d{8}T\d{4}/.test(text)) return plausible(DateTime.fromISO(text, OPTIONS).toMillis());
    const clock = CLOCK.exec(text);
    const midnightMs = readDate(clock ? text.replace(clock[0], ' ') : text);
    return midnightMs === null
      ? null
      : plausible(midnightMs + (clock ? sinceMidnightMs(clock) : 0));
  };
}

/** Milliseconds since midnight, for a text that is only a time of day. */
export function readClock(text: string): number | null {
  const clock = text.length > MAX_LENGTH ? null : CLOCK.exec(text);
  const clockMs = clock?.[0] === text ? sinceMidnightMs(clock) : NaN;
  return Number.isNaN(clockMs) ? null : clockMs;
}

function midnightOf(date: string, order: DateOrder): number | null {
  const simple = date
    .replaceAll(WEEKDAY, ' ')
    .replace(/\bsept\b/i, 'Sep')
    .replaceAll(/[\s,./-]+/g, ' ')
    .trim();
  if (simple.split(' ').length !== 3) return null;
  // Nobody writes the month first with dots.
  for (const format of DATES[/^\d+\.\d+\./.test(date) ? 'day' : order]) {
    const parsed = DateTime.fromFormatParser(simple, parserOf(format), OPTIONS);
    if (parsed.isValid) return parsed.toMillis();
  }
  return null;
}

function sinceMidnightMs([
  ,
  hour,
  minute,
  second = '0',
  half,
  zoneHours = '0',
  zoneMinutes = '0',
]: string[]): number {
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  if (hours > 24 || Number(minute) > 59) return NaN;
  const offset =
    Number(zoneHours) * 60 + Number(zoneMinutes) * (zoneHours.startsWith('-') ? -1 : 1);
  return Math.round(
    ((hours * 60 + Number(minute) - offset) * 60 + Number(second.replace(',', '.'))) * 1000,
  );
}

/** Unix time in seconds or any finer unit, or a spreadsheet's count of days. The ranges do not overlap. */
function fromNumber(value: number): number | null {
  const fromDays = Math.round(((value - SPREADSHEET_EPOCH_DAYS) * DAY_MS) / 1000) * 1000;
  const readings = [value * 1000, value, value / 1e3, value / 1e6, fromDays];
  return readings.map((ms) => plausible(Math.round(ms))).find((ms) => ms !== null) ?? null;
}

function plausible(atMs: number): number | null {
  return atMs >= EARLIEST_MS && atMs < LATEST_MS ? atMs : null;
}
