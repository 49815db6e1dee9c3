import { DAY_MS, HOUR_MS } from '../../../core/node/units.ts';

/** Times of day without a date are counted from this day in 1970, which no real reading is near. */
export const NO_DATE_MS = DAY_MS;

export function hasDate(atMs: number): boolean {
  return atMs > 10_000 * DAY_MS;
}

/** From one time of day to the next. A step back is midnight, unless summer time or skew explains it. */
export function clockStepMs(fromMs: number, toMs: number): number {
  return toMs - fromMs + (toMs < fromMs - HOUR_MS ? DAY_MS : 0);
}

/** Puts a column of times of day on one line of time. It may run either way, so the shorter span wins. */
export function timesOfClocks(clocksMs: readonly number[]): number[] {
  const count = (ordered: readonly number[]): number[] => {
    let days = 0;
    return ordered.map((clockMs, at) => {
      if (clockMs < (ordered[at - 1] ?? 0)) days++;
      return NO_DATE_MS + days * DAY_MS + clockMs;
    });
  };
  const spanOf = (times: readonly number[]): number => (times.at(-1) ?? 0) - (times[0] ?? 0);
  const [forward, backward] = [count(clocksMs), count(clocksMs.toReversed())];
  return spanOf(backward) < spanOf(forward) ? backward.reverse() : forward;
}
