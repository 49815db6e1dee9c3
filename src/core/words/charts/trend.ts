import type { Forecast } from '../../node/diagnosis.ts';
import { isSameProcess, type Reading } from '../../node/reading.ts';
import { formatBytes, formatDuration, plural, SECOND_MS } from '../../node/units.ts';
import { forecastText } from '../phrases.ts';
import { HEIGHT, line, PLOT, plotFrame, type Scale, segment } from './plot.ts';
import { COLOURS, element, label, MARGIN, type Picture, sheet } from './svg.ts';

export type TrendPoint = Pick<Reading, 'atMs' | 'processStartMs' | 'rssBytes' | 'liveHeapBytes'>;

export interface TrendInput {
  readonly title: string;
  /** Oldest first. */
  readonly points: readonly TrendPoint[];
  /** Counted from the last point. */
  readonly forecast: Forecast | null;
}

/** The future gets at most this many times the width of the past. */
const MAX_FUTURE = 1.5;

const RSS = { stroke: COLOURS.blue, 'stroke-width': 3.5 };
const HEAP = { stroke: COLOURS.green, 'stroke-width': 2.5, 'stroke-dasharray': '8 5' };
const FORECAST = { stroke: COLOURS.leak, 'stroke-width': 2.5, 'stroke-dasharray': '2 5' };
const RESTART = { stroke: COLOURS.muted, 'stroke-width': 1.5 };

/** RSS and live heap over time, with restarts and the forecast. Null without two moments to join. */
export function trend({ title, points, forecast }: TrendInput): Picture | null {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last || last.atMs <= first.atMs) return null;
  const pastMs = last.atMs - first.atMs;
  const rays = forecast ? raysOf(forecast, last, pastMs * MAX_FUTURE) : [];
  const endMs = Math.max(last.atMs, ...rays.map(({ atMs }) => atMs));
  const peakBytes = [...points, ...rays].reduce(
    (most, { rssBytes }) => Math.max(most, rssBytes),
    0,
  );
  const { scale, axes } = plotFrame(first.atMs, endMs, peakBytes * 1.08);
  const runs = splitAtRestarts(points);

  const body = [
    ...axes,
    ...restartMarks(runs, scale),
    ...(forecast ? forecastMarks(forecast, [last, ...rays], scale) : []),
    ...runs.flatMap((run) => [series(run, 'liveHeapBytes', scale), series(run, 'rssBytes', scale)]),
    latestMark(last, scale),
    ...legend(
      points.some(({ liveHeapBytes }) => liveHeapBytes !== null),
      forecast !== null,
    ),
  ];
  const finding = [
    `RSS from ${formatBytes(first.rssBytes)} to ${formatBytes(last.rssBytes)} in ${formatDuration(pastMs)}`,
    ...(runs.length > 1 ? [plural(runs.length - 1, 'restart')] : []),
    ...(forecast ? [forecastText(forecast)] : []),
  ].join('; ');
  return { svg: sheet(title, finding, HEIGHT, body), altText: `Line chart. ${title}: ${finding}.` };
}

type Spot = Pick<TrendPoint, 'atMs' | 'rssBytes'>;

/** Where the fastest and the slowest growth reach the threshold, or else the edge of the picture. */
function raysOf(forecast: Forecast, from: Spot, horizonMs: number): Spot[] {
  return [forecast.earliestSeconds, forecast.latestSeconds].map((seconds) => {
    const untilMs = Math.max(0, seconds * SECOND_MS);
    const share = Math.min(1, horizonMs / untilMs);
    return {
      atMs: from.atMs + Math.min(untilMs, horizonMs),
      rssBytes:
        share === 1
          ? forecast.evictionRssBytes
          : from.rssBytes + (forecast.evictionRssBytes - from.rssBytes) * share,
    };
  });
}

function splitAtRestarts(points: readonly TrendPoint[]): TrendPoint[][] {
  const runs: TrendPoint[][] = [];
  let startMs: number | null = null;
  for (const point of points) {
    const isNew =
      startMs !== null &&
      point.processStartMs !== null &&
      !isSameProcess(startMs, point.processStartMs);
    if (isNew || runs.length === 0) runs.push([]);
    runs.at(-1)?.push(point);
    startMs = point.processStartMs ?? startMs;
  }
  return runs;
}

function series(
  run: readonly TrendPoint[],
  key: 'rssBytes' | 'liveHeapBytes',
  { x, y }: Scale,
): string {
  const corners = run.flatMap(({ atMs, [key]: bytes }) =>
    bytes === null ? [] : [[x(atMs), y(bytes)] as const],
  );
  return line(corners, key === 'rssBytes' ? RSS : HEAP);
}

function restartMarks(runs: readonly TrendPoint[][], { x }: Scale): string[] {
  let labelledX = -Infinity;
  return runs.slice(1).map(([point], index) => {
    const { atMs = 0, processStartMs } = point ?? {};
    // The start time is on the node's clock, which may disagree with the readings around it.
    const at = x(Math.min(atMs, Math.max(processStartMs ?? atMs, runs[index]?.at(-1)?.atMs ?? 0)));
    const mark = segment([at, PLOT.top - 4], [at, PLOT.bottom], RESTART);
    if (at - labelledX < 64) return mark;
    labelledX = at;
    const font = { fill: COLOURS.muted, 'font-size': 15, 'text-anchor': 'middle' };
    return mark + label('restart', { x: at, y: PLOT.top - 10, ...font });
  });
}

function forecastMarks(
  { evictionRssBytes }: Forecast,
  spots: readonly Spot[],
  { x, y }: Scale,
): string[] {
  const [now = [0, 0] as const, fast = now, slow = now] = spots.map(
    ({ atMs, rssBytes }) => [x(atMs), y(rssBytes)] as const,
  );
  const marks = [
    line([now, fast, [slow[0], fast[1]], slow], { fill: COLOURS.leak, 'fill-opacity': '0.12' }),
    segment(now, fast, FORECAST),
    segment(now, slow, FORECAST),
  ];
  const level = y(evictionRssBytes);
  if (level < PLOT.top) return marks;
  const font = { fill: COLOURS.leak, 'font-weight': 'bold', 'text-anchor': 'end' };
  return [
    ...marks,
    segment([PLOT.left, level], [PLOT.right, level], { stroke: COLOURS.leak, 'stroke-width': 1.5 }),
    label(`pods are evicted at ${formatBytes(evictionRssBytes)}`, {
      x: PLOT.right,
      y: level - 8,
      ...font,
    }),
  ];
}

function latestMark({ atMs, rssBytes }: Spot, { x, y }: Scale): string {
  const [cx, cy] = [x(atMs), y(rssBytes)];
  const halo = { stroke: 'white', 'stroke-width': 5, 'paint-order': 'stroke' };
  const font = { fill: COLOURS.blue, 'font-weight': 'bold', 'text-anchor': 'end', ...halo };
  return (
    element('circle', { cx, cy, r: 5.5, fill: COLOURS.blue }) +
    label(formatBytes(rssBytes), { x: cx - 6, y: cy - 14, ...font })
  );
}

function legend(hasHeap: boolean, hasForecast: boolean): string[] {
  const keys = [
    { name: 'RSS', style: RSS },
    ...(hasHeap ? [{ name: 'live heap', style: HEAP }] : []),
    ...(hasForecast ? [{ name: 'forecast', style: FORECAST }] : []),
  ];
  return keys.map(({ name, style }, index) => {
    const x = MARGIN + index * 150;
    return (
      segment([x, 91], [x + 36, 91], style) + label(name, { x: x + 44, y: 96, 'font-size': 15 })
    );
  });
}
