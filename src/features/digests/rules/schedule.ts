import { CronExpressionParser } from 'cron-parser';
import { WEEKDAYS, parseTimeZone } from '../../../core/time/calendar.ts';
import { ProblemError, messageOf } from '../../../core/node/problem.ts';
import { HOUR_MS, truncate } from '../../../core/node/units.ts';

export interface Schedule {
  readonly cron: string;
  readonly timezone: string;
  /** For people: "on weekdays at 09:00". */
  readonly phrase: string;
}

const DAYS = WEEKDAYS.map((day) => day.charAt(0).toUpperCase() + day.slice(1));
const DEFAULT_TIME = '09:00';
const FREQUENCY = /^(daily|weekdays|weekly)$/i;
/** A time that cannot be the first field of a cron line, as a bare number could. */
const CLOCK_TIME = /^(\d+[:.]\d+([ap]m)?|\d+[ap]m|noon|midnight)$/i;

/** Reads `daily 09:00`, `weekdays 9am`, `weekly mon 09:00` or a cron line, then any time zone. */
export function parseSchedule(text: string, defaultTimezone: string): Schedule {
  try {
    const words = text
      .replace(/(\d)\s+([ap]m)\b/i, '$1$2')
      .split(/\s+/)
      .filter((word) => !/^(at|on|cron|)$/i.test(word));
    const startsWithTime = CLOCK_TIME.test(words[0] ?? '');
    const isCron = !startsWithTime && /^[\d*]/.test(words[0] ?? '');
    const hasZone = isCron ? words.length === 6 : looksLikeZone(words.slice(1).at(-1));
    const zone = hasZone ? words.pop() : undefined;
    const timing = isCron
      ? cronTiming(words)
      : spokenTiming(startsWithTime ? timeLast(words) : words);
    const schedule = { ...timing, timezone: parseTimeZone(zone ?? defaultTimezone) };
    // A line can parse and still never come due, as February 31 does.
    nextRunMs(schedule, 0);
    return schedule;
  } catch (error) {
    throw new ProblemError({
      code: 'bad-schedule',
      cause: `\`${truncate(text, 80)}\` is not a schedule: ${messageOf(error)}.`,
      next: 'Write `daily 09:00 Europe/Berlin`, `weekdays 9am`, `weekly mon 09:00` or a cron line such as `0 9 * * 1-5`.',
    });
  }
}

/**
 * The first run after a moment. Asked from inside the hour that daylight saving repeats or skips,
 * cron-parser runs twice that day or not at all, so the search starts well before.
 */
export function nextRunMs({ cron, timezone }: Schedule, afterMs: number): number {
  const currentDate = new Date(afterMs - 3 * HOUR_MS);
  const runs = CronExpressionParser.parse(cron, { currentDate, tz: timezone });
  for (;;) {
    const atMs = runs.next().getTime();
    if (atMs > afterMs) return atMs;
  }
}

type Timing = Omit<Schedule, 'timezone'>;

function looksLikeZone(word = ''): boolean {
  const isTiming = CLOCK_TIME.test(word) || FREQUENCY.test(word) || daysOf(word) !== null;
  return /^[a-z]/i.test(word) && !isTiming;
}

/** `9am weekdays` is `weekdays 9am`, and a time alone is daily. */
function timeLast([time = '', ...rest]: readonly string[]): string[] {
  return [...(rest.length > 0 ? rest : ['daily']), time];
}

function cronTiming(fields: readonly string[]): Timing {
  if (fields.length !== 5) throw new Error('a cron line has five fields');
  const cron = fields.join(' ');
  // cron-parser draws a new value for H at each call, so replicas would disagree.
  if (/\bH\b/i.test(cron)) throw new Error('H is not supported');
  return { cron, phrase: `at \`${cron}\`` };
}

function spokenTiming([first = '', ...rest]: readonly string[]): Timing {
  const keyword = first.toLowerCase();
  const at = (words: readonly string[], cronDays: string, phrase: string): Timing => {
    if (words.length > 1) throw new Error(`did not expect \`${words.join(' ')}\``);
    const { hour, minute } = timeOf(words[0] ?? DEFAULT_TIME);
    const clock = [hour, minute].map((part) => String(part).padStart(2, '0')).join(':');
    return { cron: `${minute} ${hour} * * ${cronDays}`, phrase: `${phrase} at ${clock}` };
  };
  if (keyword === 'daily') return at(rest, '*', 'every day');
  if (keyword === 'weekdays') return at(rest, '1-5', 'on weekdays');
  if (keyword !== 'weekly') throw new Error('expected daily, weekdays, weekly or a cron line');
  const days = daysOf(rest[0] ?? '');
  if (days === null) throw new Error('expected a day after weekly, such as mon');
  return at(rest.slice(1), days.join(','), `every ${days.map((day) => DAYS[day]).join(' and ')}`);
}

function daysOf(word: string): number[] | null {
  const days = word
    .toLowerCase()
    .split(',')
    .map((part) =>
      DAYS.findIndex((day) => part.length >= 3 && `${day.toLowerCase()}s`.startsWith(part)),
    );
  return days.includes(-1) ? null : [...new Set(days)];
}

function timeOf(word: string): { hour: number; minute: number } {
  const plain = word.toLowerCase().replace('noon', '12pm').replace('midnight', '12am');
  const [, hours, minutes = '0', half] = /^(\d{1,2})(?:[:.]([0-5]\d))?([ap]m)?$/.exec(plain) ?? [];
  const hour = Number(hours);
  if (!(half ? hour >= 1 && hour <= 12 : hour <= 23)) {
    throw new Error('expected a time such as 09:00 or 9am');
  }
  return { hour: half ? (hour % 12) + (half === 'pm' ? 12 : 0) : hour, minute: Number(minutes) };
}
