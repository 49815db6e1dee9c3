import { byteTicks, timeTicks } from './axes.ts';
import { COLOURS, MARGIN, WIDTH, element, label } from './svg.ts';

// The frame of a chart of bytes over time.

export const HEIGHT = 540;
export const PLOT = { left: 108, right: WIDTH - 40, top: 136, bottom: HEIGHT - 48 };

export interface Scale {
  readonly x: (atMs: number) => number;
  readonly y: (bytes: number) => number;
}

export function plotFrame(
  fromMs: number,
  toMs: number,
  maxBytes: number,
): { scale: Scale; axes: string[] } {
  const sizes = byteTicks(maxBytes);
  const topBytes = sizes.at(-1)?.value ?? 1;
  const x = (atMs: number): number =>
    PLOT.left + ((atMs - fromMs) / (toMs - fromMs)) * (PLOT.right - PLOT.left);
  const y = (bytes: number): number => PLOT.bottom - (bytes / topBytes) * (PLOT.bottom - PLOT.top);
  const font = { fill: COLOURS.muted, 'font-size': 15 };
  const axes = [
    ...sizes.flatMap(({ value, text }) => [
      segment([PLOT.left, y(value)], [PLOT.right, y(value)], { stroke: COLOURS.grid }),
      label(text, { ...font, x: PLOT.left - 10, y: y(value) + 5, 'text-anchor': 'end' }),
    ]),
    ...timeTicks(fromMs, toMs).flatMap(({ value, text }) => [
      segment([x(value), PLOT.bottom], [x(value), PLOT.bottom + 6], {
        stroke: COLOURS.muted,
        'stroke-width': 1.5,
      }),
      label(text, { ...font, x: x(value), y: PLOT.bottom + 26, 'text-anchor': 'middle' }),
    ]),
    label('UTC', { ...font, x: MARGIN, y: PLOT.bottom + 26 }),
  ];
  return { scale: { x, y }, axes };
}

type Corner = readonly [x: number, y: number];

export function segment(from: Corner, to: Corner, style: object): string {
  return line([from, to], style);
}

export function line(corners: readonly Corner[], style: object): string {
  const points = corners.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join(' ');
  return element('polyline', { points, fill: 'none', 'stroke-linejoin': 'round', ...style });
}
