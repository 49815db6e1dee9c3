export const KIB = 1024;
export const MIB = 1024 * KIB;
export const GIB = 1024 * MIB;

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export function formatBytes(bytes: number): string {
  const size = Math.abs(bytes);
  if (size >= 1023.5 * MIB) return `${(bytes / GIB).toFixed(1)} GiB`;
  if (size >= 9.95 * MIB) return `${Math.round(bytes / MIB)} MiB`;
  if (size >= 1023.5 * KIB) return `${(bytes / MIB).toFixed(1)} MiB`;
  return size >= KIB ? `${Math.round(bytes / KIB)} KiB` : `${Math.round(bytes)} B`;
}

/** Not by `Intl`, whose tables every command would then have to load. */
export function formatCount(count: number): string {
  return count.toFixed(0).replaceAll(/\B(?=(\d{3})+$)/g, ',');
}

/** "1 pod", "2,000 pods". */
export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${Math.round(count) === 1 ? '' : 's'}`;
}

export function formatPercent(share: number): string {
  return share > 0 && share < 0.01 ? 'under 1%' : `${Math.round(share * 100)}%`;
}

/** In the one unit that reads best: "45 s", "12 minutes", "30 hours", "8 days". */
export function formatDuration(ms: number): string {
  if (ms < 90 * SECOND_MS) return `${Math.round(ms / SECOND_MS)} s`;
  if (ms < 90 * MINUTE_MS) return plural(ms / MINUTE_MS, 'minute');
  return ms < 2 * DAY_MS ? plural(ms / HOUR_MS, 'hour') : plural(ms / DAY_MS, 'day');
}

const DURATION_UNITS: readonly (readonly [RegExp, number])[] = [
  [/^ms$/, 1],
  [/^s(ec(ond)?s?)?$/, SECOND_MS],
  [/^m(in(ute)?s?)?$/, MINUTE_MS],
  [/^h((ou)?rs?)?$/, HOUR_MS],
  [/^d(ays?)?$/, DAY_MS],
  [/^w(eeks?)?$/, 7 * DAY_MS],
];

/** Reads "90s", "1h30m" or "2 days". A bare number other than 0 is null: its unit is a guess. */
export function parseDurationMs(text: string): number | null {
  const compact = text.toLowerCase().replaceAll(/(?<=\D)\s+|\s+(?=\D)/g, '');
  if (compact === '0') return 0;
  if (!/^(\d+(\.\d+)?[a-z]+)+$/.test(compact)) return null;
  let totalMs = 0;
  for (const [, amount, unit = ''] of compact.matchAll(/([\d.]+)([a-z]+)/g)) {
    const unitMs = DURATION_UNITS.find(([pattern]) => pattern.test(unit))?.[1];
    if (unitMs === undefined) return null;
    totalMs += Number(amount) * unitMs;
  }
  return Math.round(totalMs);
}

/** "a, b, c and 4 more" */
export function someOf(names: readonly string[], shown = 3): string {
  const rest = names.length - shown;
  return names.slice(0, shown).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** Cuts text to a length in UTF-16 units without splitting a surrogate pair. */
export function truncate(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** To the second: "2026-12-25T08:55:01Z". */
export function isoTime(atMs: number): string {
  return new Date(atMs).toISOString().replace(/\.\d+Z$/, 'Z');
}
