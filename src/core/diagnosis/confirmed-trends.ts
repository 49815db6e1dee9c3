import type { Signal } from './components/spec.ts';
import { findTrends } from './repeated-runs.ts';
import type { Subject } from './subject.ts';
import { TREND } from './thresholds.ts';
import type { Trend } from './trend.ts';

/**
 * A node is judged thousands of times, so now and then its noise lines up for a moment. A slow leak
 * loses nothing by an hour's wait: it is only suspect until it shows without the last hour too.
 */
export function confirmedTrends(subject: Subject, signals: readonly Signal[]): Trend[] {
  const trends = findTrends(subject, signals);
  const leaks = trends.filter(isLeak);
  const untilMs = subject.now.atMs - TREND.confirmedAfterMs;
  const run = subject.run.filter(({ atMs }) => atMs <= untilMs);
  const canWait = leaks.length > 0 && leaks.every(isSlow);
  if (!canWait || run.length < TREND.confirmedFromReadings) return trends;
  if (findTrends({ ...subject, run }, signals).some(isLeak)) return trends;
  return trends.map((trend) => ({
    ...trend,
    strength: Math.min(trend.strength, TREND.suspectStrength),
  }));
}

function isLeak({ strength }: Trend): boolean {
  return strength >= TREND.leakStrength;
}

function isSlow({ fromMs, toMs, runs }: Trend): boolean {
  return runs !== undefined || toMs - fromMs >= TREND.longSpanMs;
}
