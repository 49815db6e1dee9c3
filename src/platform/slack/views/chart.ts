import type { AnyBlock } from '@slack/types';
import type { Reading } from '../../../core/node/reading.ts';
import { MIB } from '../../../core/node/units.ts';

const MAX_POINTS = 20;
const MIN_POINTS = 4;

/** Slack's native chart, which needs no upload. Null while there is too little history. */
export function trendChart(readings: readonly Reading[]): AnyBlock | null {
  const byLabel = new Map(evenlySpaced(readings).map((reading) => [labelOf(reading), reading]));
  if (byLabel.size < MIN_POINTS) return null;
  const series = (name: string, bytesOf: (reading: Reading) => number | null): object[] => {
    const points = [...byLabel].map(([label, reading]) => ({ label, bytes: bytesOf(reading) }));
    if (points.some(({ bytes }) => bytes === null)) return [];
    const data = points.map(({ label, bytes }) => ({
      label,
      value: Math.round((bytes ?? 0) / MIB),
    }));
    return [{ name, data }];
  };
  return {
    type: 'data_visualization',
    title: 'Memory in MiB, times in UTC',
    chart: {
      type: 'line',
      series: [...series('RSS', (r) => r.rssBytes), ...series('Live heap', (r) => r.liveHeapBytes)],
      axis_config: { categories: [...byLabel.keys()] },
    },
  } as AnyBlock;
}

/** The axis has categories, not times, so uneven spacing would bend a straight line. */
function evenlySpaced(readings: readonly Reading[]): Reading[] {
  const [firstMs, lastMs] = [readings[0]?.atMs, readings.at(-1)?.atMs];
  if (firstMs === undefined || lastMs === undefined) return [];
  const count = Math.min(MAX_POINTS, readings.length);
  return Array.from({ length: count }, (_, index) => {
    const wantedMs = firstMs + ((lastMs - firstMs) * index) / Math.max(1, count - 1);
    const gapMs = ({ atMs }: Reading): number => Math.abs(atMs - wantedMs);
    return readings.reduce((best, reading) => (gapMs(reading) < gapMs(best) ? reading : best));
  });
}

const LABEL: Intl.DateTimeFormatOptions = {
  timeZone: 'UTC',
  day: 'numeric',
  month: 'short',
  hour: '2-digit',
  minute: '2-digit',
};

function labelOf({ atMs }: Reading): string {
  return new Date(atMs).toLocaleString('en-GB', LABEL).replace(',', '');
}
