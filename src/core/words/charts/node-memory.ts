import type { Account, AccountPart } from '../../node/account.ts';
import { MINUTE_MS, formatBytes, formatDuration } from '../../node/units.ts';
import { PART_LABELS } from '../account.ts';
import { HEIGHT, line, plotFrame } from './plot.ts';
import { COLOURS, MARGIN, type Picture, element, label, sheet } from './svg.ts';

/** From the bottom up. Workloads come and go, so they lie on top, where they bend no other band. */
const BANDS: readonly (readonly [AccountPart, string])[] = [
  ['kubelet', COLOURS.blue],
  ['runtime', COLOURS.leak],
  ['systemPods', COLOURS.green],
  ['rest', '#e0a82e'],
  ['workloads', '#c3c9d4'],
];

/** The parts of a node's memory over time, stacked. Null without two moments to join. */
export function nodeMemoryChart(title: string, accounts: readonly Account[]): Picture | null {
  const [first, last] = [accounts[0], accounts.at(-1)];
  if (!first || !last || last.atMs - first.atMs < MINUTE_MS) return null;
  const bands = BANDS.filter(([part]) => accounts.some(({ bytes }) => bytes[part] !== null));
  const heightOf = ({ bytes }: Account, count = bands.length): number =>
    bands.slice(0, count).reduce((sum, [part]) => sum + (bytes[part] ?? 0), 0);
  const peakBytes = Math.max(...accounts.map((account) => heightOf(account)));
  const { scale, axes } = plotFrame(first.atMs, last.atMs, peakBytes);
  const edge = (count: number): (readonly [number, number])[] =>
    accounts.map((account) => [scale.x(account.atMs), scale.y(heightOf(account, count))]);

  const body = bands.flatMap(([part, fill], at) => {
    const x = MARGIN + at * 182;
    return [
      line([...edge(at + 1), ...edge(at).reverse()], { fill, 'fill-opacity': '0.85' }),
      element('rect', { x, y: 84, width: 16, height: 34, fill }),
      label(PART_LABELS[part], { x: x + 24, y: 97, 'font-size': 15 }),
      label(formatBytes(last.bytes[part] ?? 0), { x: x + 24, y: 117, 'font-weight': 'bold' }),
    ];
  });
  const finding = `In use: from ${formatBytes(heightOf(first))} to ${formatBytes(heightOf(last))} in ${formatDuration(last.atMs - first.atMs)}`;
  const svg = sheet(title, finding, HEIGHT, [...axes, ...body]);
  return { svg, altText: `Stacked area chart. ${title}. ${finding}.` };
}
