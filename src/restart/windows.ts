import { type MaintenanceWindow, WEEKDAYS } from '../model/calendar.ts';
import { DAY_MS, MINUTE_MS } from '../model/units.ts';

/**
 * The first moment from `nowMs` on that lies in a window. It steps along real time and reads the
 * wall clock, so hours that daylight saving skips or repeats need no special case.
 */
export function nextOpeningMs(
  windows: readonly MaintenanceWindow[],
  timeZone: string,
  nowMs: number,
): number {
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

function isOpen(
  { days, startMinute, endMinute }: MaintenanceWindow,
  day: number,
  minute: number,
): boolean {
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
    return { day: WEEKDAYS.indexOf(day), minute: Number(hours) * 60 + Number(minutes) };
  };
}
