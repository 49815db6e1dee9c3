import type { SampleType } from '../../../core/node/profile.ts';
import { formatBytes, formatCount } from '../../../core/node/units.ts';
import type { Top } from '../../../core/profile/top.ts';
import { printable } from '../../../platform/cli/terminal-text.ts';

const ROWS_SHOWN = 30;

export function topText({ total, rows }: Top, { name, unit }: SampleType): string {
  const amount = (value: number): string => {
    if (unit === 'nanoseconds') return `${formatCount(value / 1e6)} ms`;
    return unit === 'bytes' ? formatBytes(value) : formatCount(value);
  };
  const share = (value: number): string => `${((100 * value) / total).toFixed(1)}%`;
  const line = (cells: readonly string[], label: string): string =>
    `${cells.map((cell, at) => cell.padStart(at % 2 === 0 ? 12 : 8)).join('')}  ${printable(label)}`;
  const hidden = rows.length - ROWS_SHOWN;
  return [
    printable(`${name}: ${amount(total)} in all`),
    line(['flat', 'flat%', 'cum', 'cum%'], 'function'),
    ...rows
      .slice(0, ROWS_SHOWN)
      .map((row) =>
        line([amount(row.flat), share(row.flat), amount(row.cum), share(row.cum)], row.name),
      ),
    ...(hidden > 0 ? [`${formatCount(hidden)} more with --json`] : []),
    '',
  ].join('\n');
}
