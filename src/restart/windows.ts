import { DAY_MS, MINUTE_MS } from '../units.ts';

/** A weekly maintenance window, in wall-clock time. */
export interface Window {
  /** The days on which it opens; 0 is Sunday. */
  readonly days: readonly number[];
  readonly startMinute: number;
  /** Not after `startMinute` when the window runs past midnight. */
  readonly endMinute: number;
}

const DAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];
const DAY_GROUPS = new Map([
  ['', 'sun-sat'],
  ['daily', 'sun-sat'],
  ['weekdays', 'mon-fri'],
  ['weekends', 'sat-sun'],
]);
const EXPECTED = 'expected windows such as `mon-fri 09:00-17:00`, separated by semicolons';

export function parseWindow(text: string): Window {
  const tidy = text.toLowerCase().replaceAll(/\s*[-–—]\s*/g, '-');
  const [, days = '', start, end] = /^([a-z,\s-]*?)\s*([\d:]+)-([\d:]+)$/.exec(tidy) ?? [];
  const window = {
    days: (DAY_GROUPS.get(days) ?? days).split(/[\s,]+/).flatMap(parseDayRange),
    startMinute: parseMinute(start),
    endMinute: parseMinute(end),
  };
  if (window.startMinute === window.endMinute) throw new Error('a whole day is 00:00-24:00');
  return window;
}

function parseMinute(text = ''): number {
  const [, hours, minutes] = /^(\d\d?):([0-5]\d)$/.exec(text) ?? [];
  const minute = Number(hours) * 60 + Number(minutes);
  if (!(minute <= 24 * 60)) throw new Error(EXPECTED);
  return minute;
}

function parseDayRange(range: string): number[] {
  const ends = range
    .split('-')
    .map((name) => DAYS.findIndex((day) => name.length >= 3 && day.startsWith(name)));
  const [first = -1, last = first] = ends;
  if (ends.length > 2 || ends.includes(-1)) throw new Error(EXPECTED);
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, step) => (first + step) % 7);
}

/**
 * The first moment from `nowMs` on that lies in a window. It steps along real time and reads the
 * wall clock, so hours that daylight saving skips or repeats need no special case.
 */
export function nextOpeningMs(windows: readonly Window[], timeZone: string, nowMs: number): number {
  if (windows.length === 0) return nowMs;
  const wallClock = wallClockIn(timeZone);
  // Two weeks, since daylight saving can skip a short weekly window altogether.
  for (let atMs = nowMs; atMs < nowMs + 15 * DAY_MS;) {
    const { day, minute } = wallClock(atMs);
    if (windows.some((window) => isOpen(window, day, minute))) return atMs;
    // Clocks change on a quarter hour, so stopping at each cannot overshoot an opening.
    const waits = windows.map(({ startMinute }) => startMinute - minute).filter((wait) => wait > 0);
    atMs += Math.min(15 - (minute % 15), ...waits) * MINUTE_MS - (atMs % MINUTE_MS);
  }
  throw new Error('no maintenance window ever opens');
}

function isOpen({ days, startMinute, endMinute }: Window, day: number, minute: number): boolean {
  const openedToday = days.includes(day) && minute >= startMinute;
  if (startMinute < endMinute) return openedToday && minute < endMinute;
  return openedToday || (days.includes((day + 6) % 7) && minute < endMinute);
}

function wallClockIn(timeZone: string): (atMs: number) => { day: number; minute: number } {
  const format = new Intl.DateTimeFormat('en-US', {
    timeZone,
    weekday: 'long',
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
  });
  return (atMs) => {
    const [day = '', hours, minutes] = format.format(atMs).toLowerCase().split(/\W+/);
    return { day: DAYS.indexOf(day), minute: Number(hours) * 60 + Number(minutes) };
  };
}
