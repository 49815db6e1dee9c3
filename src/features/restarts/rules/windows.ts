import { DateTime } from 'luxon';
import type { MaintenanceWindow } from '../../../core/time/calendar.ts';
import type { RestartPolicy } from '../../../platform/config/types.ts';
import { DAY_MS, MINUTE_MS } from '../../../core/node/units.ts';

/** Two weeks, since daylight saving can skip a short weekly window altogether. */
const LOOK_AHEAD_MS = 15 * DAY_MS;

type Windows = Pick<RestartPolicy, 'RESTART_WINDOWS' | 'RESTART_TIMEZONE'>;

export interface Span {
  readonly fromMs: number;
  readonly toMs: number;
}

/** The first moment from `nowMs` on that lies in a window. */
export function nextOpeningMs(policy: Windows, nowMs: number): number {
  if (policy.RESTART_WINDOWS.length === 0) return nowMs;
  const atMs = firstMoment('open', policy, nowMs);
  if (atMs === null) throw new Error('no maintenance window ever opens');
  return atMs;
}

/** The times from `nowMs` on in which restarts may run. Windows that never close make one without end. */
export function* openSpans(policy: Windows, nowMs: number): Generator<Span> {
  for (let toMs = nowMs; toMs < Infinity;) {
    const fromMs = nextOpeningMs(policy, toMs);
    toMs = (policy.RESTART_WINDOWS.length > 0 && firstMoment('closed', policy, fromMs)) || Infinity;
    yield { fromMs, toMs };
  }
}

/** It steps along real time and reads the wall clock, so daylight saving needs no special case. */
function firstMoment(sought: 'open' | 'closed', policy: Windows, nowMs: number): number | null {
  const { RESTART_WINDOWS: windows, RESTART_TIMEZONE: zone } = policy;
  const edges = windows.flatMap(({ startMinute, endMinute }) => [startMinute, endMinute]);
  for (let atMs = nowMs; atMs < nowMs + LOOK_AHEAD_MS;) {
    const wallClock = DateTime.fromMillis(atMs, { zone });
    const day = wallClock.weekday % 7;
    const minute = wallClock.hour * 60 + wallClock.minute;
    if (windows.some((window) => isOpen(window, day, minute)) === (sought === 'open')) return atMs;
    // Clocks change on a quarter hour, so stopping at each cannot overshoot an edge.
    const waits = edges.map((edge) => edge - minute).filter((wait) => wait > 0);
    atMs += Math.min(15 - (minute % 15), ...waits) * MINUTE_MS - (atMs % MINUTE_MS);
  }
  return null;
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
