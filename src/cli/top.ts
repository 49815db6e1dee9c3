import { readUserFile, within } from '../cluster/user-file.ts';
import { decodeProfile } from '../profile/decode.ts';
import type { Profile, SampleType } from '../profile/profile.ts';
import { sampleTypeOf, type Top, top as rank } from '../profile/top.ts';
import { formatBytes, formatCount } from '../units.ts';
import { printable, toJson } from './terminal-text.ts';

export interface TopCommandOptions {
  readonly sampleIndex?: string;
  readonly base?: string;
  readonly json?: boolean;
}

const ROWS_SHOWN = 30;

export async function top(file: string, options: TopCommandOptions = {}): Promise<number> {
  const { sampleIndex, json } = options;
  const profile = await readProfile(file);
  const base = options.base === undefined ? undefined : await readProfile(options.base);
  const result = rank(profile, { sampleIndex, base });
  process.stdout.write(json ? toJson(result) : table(result, sampleTypeOf(profile, sampleIndex)));
  return 0;
}

async function readProfile(path: string): Promise<Profile> {
  const bytes = await readUserFile(path);
  return within(path, () => decodeProfile(bytes));
}

function table({ total, rows }: Top, { name, unit }: SampleType): string {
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
