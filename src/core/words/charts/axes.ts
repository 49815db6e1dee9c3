import { DAY_MS, GIB, HOUR_MS, MIB, MINUTE_MS } from '../../node/units.ts';

export interface Tick {
  readonly value: number;
  readonly text: string;
}

const MAX_TICKS = 7;

/** Round sizes from zero to the first one at or above `maxBytes`. */
export function byteTicks(maxBytes: number): Tick[] {
  const [unit, name] = maxBytes > 2 * GIB ? [GIB, 'GiB'] : [MIB, 'MiB'];
  const rough = Math.max(maxBytes, MIB) / unit / (MAX_TICKS - 1);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(maxBytes / unit / step)) + 1 }, (_, index) => ({
    value: index * step * unit,
    text: index === 0 ? '0' : `${Number((index * step).toFixed(1))} ${name}`,
  }));
}

const TIME_STEPS_MS = [
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE_MS),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR_MS),
];
const DATE: Intl.DateTimeFormatOptions = { month: 'short', day: 'numeric', timeZone: 'UTC' };

/** Round times in UTC; midnight shows as its date. */
export function timeTicks(fromMs: number, toMs: number): Tick[] {
  const roughMs = (toMs - fromMs) / MAX_TICKS;
  const stepMs = TIME_STEPS_MS.find((ms) => ms >= roughMs) ?? Math.ceil(roughMs / DAY_MS) * DAY_MS;
  const ticks: Tick[] = [];
  for (let value = Math.ceil(fromMs / stepMs) * stepMs; value <= toMs; value += stepMs) {
    const text =
      value % DAY_MS === 0
        ? new Date(value).toLocaleDateString('en-US', DATE)
        : new Date(value).toISOString().slice(11, 16);
    ticks.push({ value, text });
  }
  return ticks;
}
