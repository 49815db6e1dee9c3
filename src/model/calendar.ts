/** In the order of `Date.getDay`. */
export const WEEKDAYS = [
  'sunday',
  'monday',
  'tuesday',
  'wednesday',
  'thursday',
  'friday',
  'saturday',
];

/** A weekly maintenance window, in wall-clock time. */
export interface MaintenanceWindow {
  /** The days on which it opens; 0 is Sunday. */
  readonly days: readonly number[];
  readonly startMinute: number;
  /** Not after `startMinute` when the window runs past midnight. */
  readonly endMinute: number;
}

/** The zone's canonical name. Throws an error that says what was expected. */
export function parseTimeZone(text: string): string {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone: text }).resolvedOptions().timeZone;
  } catch {
    throw new Error('expected a time zone such as UTC or Europe/Berlin');
  }
}
