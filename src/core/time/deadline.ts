import { casual } from 'chrono-node/en';
import { DateTime } from 'luxon';
import { badCommand } from '../node/problem.ts';
import { DAY_MS, formatDuration, parseDurationMs, truncate } from '../node/units.ts';

/** As it was typed. A date is read later, since each cluster has its own time zone. */
export interface Deadline {
  readonly kind: 'until' | 'for';
  readonly text: string;
}

/** No forecast means much beyond this. */
export const MAX_DEADLINE_MS = 90 * DAY_MS;

const EXAMPLES = 'Write `until 2027-01-31`, `until 31 January`, `until friday` or `for 3 weeks`.';

/** A day without a time lasts to its end. Throws unless the moment is clear, ahead, and not too far. */
export function readDeadline({ kind, text }: Deadline, timeZone: string, nowMs: number): number {
  const shown = `\`${truncate(text, 40)}\``;
  if (kind === 'until' && /^\d{1,2}[/.-]\d{1,2}\b/.test(text)) {
    throw badCommand(`In ${shown}, either number could be the month.`, EXAMPLES);
  }
  const durationMs = kind === 'for' ? parseDurationMs(text) : null;
  const atMs =
    durationMs === null
      ? readDate(kind === 'for' ? `in ${text}` : text, timeZone, nowMs)
      : nowMs + durationMs;
  if (atMs === null) {
    throw badCommand(`${shown} is not a ${kind === 'for' ? 'duration' : 'date'}.`, EXAMPLES);
  }
  if (atMs <= nowMs) throw badCommand(`${shown} is not in the future.`, EXAMPLES);
  if (atMs > nowMs + MAX_DEADLINE_MS) {
    throw badCommand(
      `${shown} is ${formatDuration(atMs - nowMs)} away, and no forecast reaches past ${formatDuration(MAX_DEADLINE_MS)}.`,
      'Choose an earlier date.',
    );
  }
  return atMs;
}

function readDate(text: string, zone: string, nowMs: number): number | null {
  const phrase = truncate(text, 100).replace(/[.?!]$/, '');
  const today = { instant: new Date(nowMs), timezone: DateTime.fromMillis(nowMs, { zone }).offset };
  const [found] = casual.parse(phrase, today, { forwardDate: true });
  if (!found || found.end || found.text !== phrase) return null;
  const { start } = found;
  if (start.isCertain('timezoneOffset') && start.isCertain('hour')) return start.date().getTime();
  // A month alone, as in "until March", names no day.
  if (!(['day', 'weekday', 'hour'] as const).some((part) => start.isCertain(part))) {
    return phrase.startsWith('in ') ? start.date().getTime() : null;
  }
  const part = (name: Parameters<typeof start.get>[0]): number => start.get(name) ?? 0;
  const [hour, minute] = start.isCertain('hour') ? [part('hour'), part('minute')] : [23, 59];
  const day = { year: part('year'), month: part('month'), day: part('day') };
  return DateTime.fromObject({ ...day, hour, minute }, { zone }).toMillis();
}
