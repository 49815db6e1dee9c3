import { type MaintenanceWindow, WEEKDAYS } from '../../core/time/calendar.ts';

const DAY_GROUPS = new Map([
  ['', 'sun-sat'],
  ['daily', 'sun-sat'],
  ['weekdays', 'mon-fri'],
  ['weekends', 'sat-sun'],
]);
const EXPECTED = 'expected windows such as `mon-fri 09:00-17:00`, separated by semicolons';

export function parseWindow(text: string): MaintenanceWindow {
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
    .map((name) => WEEKDAYS.findIndex((day) => name.length >= 3 && day.startsWith(name)));
  const [first = -1, last = first] = ends;
  if (ends.length > 2 || ends.includes(-1)) throw new Error(EXPECTED);
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, step) => (first + step) % 7);
}
