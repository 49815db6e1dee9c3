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

/** The three-letter names that `Intl` reads as everyone means them. It takes BST for Bangladesh. */
const CLEAR_ABBREVIATIONS = /^(UTC|UCT|GMT|[CEMW]ET|AET|CAT|EAT|HST|JST|PRC|RO[CK])$/i;

const ZONES_BY_ABBREVIATION: readonly (readonly [RegExp, string])[] = [
  [/^BST$/i, 'Europe/London or Asia/Dhaka'],
  [/^IST$/i, 'Asia/Kolkata, Europe/Dublin or Asia/Jerusalem'],
  [/^E[SD]?T$/i, 'America/New_York'],
  [/^CST$/i, 'America/Chicago or Asia/Shanghai'],
  [/^CD?T$/i, 'America/Chicago'],
  [/^M[SD]?T$/i, 'America/Denver or America/Phoenix'],
  [/^P[SD]?T$/i, 'America/Los_Angeles'],
  [/^A[SD]T$/i, 'America/Halifax or Asia/Riyadh'],
  [/^N[SD]T$/i, 'America/St_Johns'],
  [/^ART$/i, 'America/Argentina/Buenos_Aires'],
  [/^CEST$/i, 'Europe/Berlin'],
  [/^AE[SD]T$/i, 'Australia/Sydney or Australia/Brisbane'],
  [/^S[GS]T$/i, 'Asia/Singapore'],
];

/** The zone as it was written, in the right case. Throws an error that says what was expected. */
export function parseTimeZone(text: string): string {
  // The default. To ask `Intl` would load 8 MiB of its tables.
  if (text === 'UTC') return text;
  const zones = ZONES_BY_ABBREVIATION.find(([pattern]) => pattern.test(text))?.[1];
  if (zones) {
    throw new Error(
      `${text.toUpperCase()} does not name one time zone; write one such as ${zones}`,
    );
  }
  const isUnclear = /^[a-z]{3}$/i.test(text) && !CLEAR_ABBREVIATIONS.test(text);
  const name = isUnclear ? null : canonicalZone(text);
  if (name === null) throw new Error('expected a time zone such as UTC or Europe/Berlin');
  // `Intl` gives some zones their old names, such as Europe/Kiev for Europe/Kyiv.
  return name.toLowerCase() === text.toLowerCase() ? name : text;
}

export function canonicalZone(timeZone: string): string | null {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone }).resolvedOptions().timeZone;
  } catch {
    return null;
  }
}
