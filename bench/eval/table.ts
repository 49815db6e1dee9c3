import { poissonAtLeast } from '../../src/core/diagnosis/statistics.ts';
import { formatCount } from '../../src/core/node/units.ts';
import type { Count, Measure, Target } from './measure.ts';

/** A quick run is too small to measure a rate. It fails only on a count as unlikely as this. */
const QUICK_CHANCE = 0.01;
/** Or on this multiple of the misses that a target allows: the nodes of one fleet are missed together. */
const QUICK_MISSES = 2.5;

export function isMet({ count, target }: Measure, isQuick: boolean): boolean {
  if (!target) return true;
  const { part, whole } = count;
  if (whole === 0) return false;
  if (target === 'none') return part === 0;
  if ('atLeast' in target) {
    return whole - part <= (isQuick ? QUICK_MISSES : 1) * (whole - target.atLeast * whole);
  }
  if ('atMost' in target) return part <= (isQuick ? QUICK_MISSES : 1) * target.atMost * whole;
  const allowed = whole / target.under;
  return isQuick ? poissonAtLeast(part, allowed) > QUICK_CHANCE : part < allowed;
}

export function ratioText({ part, whole }: Count): string {
  const percent = whole === 0 ? 'n/a' : `${((100 * part) / whole).toFixed(2)}%`;
  return `${percent} (${formatCount(part)} of ${formatCount(whole)})`;
}

function targetText(target: Target): string {
  if (target === 'none') return 'none';
  if ('atMost' in target) return `at most ${100 * target.atMost}%`;
  return 'under' in target ? `under 1 in ${formatCount(target.under)}` : `${100 * target.atLeast}%`;
}

export function tableOf(measures: readonly Measure[], isQuick: boolean): string {
  const rows = [
    ['Measure', 'Result', 'Target'],
    ...measures.map((measure) => {
      const { name, count, target } = measure;
      const aim = target ? targetText(target) + (isMet(measure, isQuick) ? '' : ': MISSED') : '';
      return [name, ratioText(count), aim];
    }),
  ];
  const widths = rows[0].map((_, at) => Math.max(...rows.map((row) => row[at].length)));
  const lineOf = (row: readonly string[]): string =>
    `  ${row.map((cell, at) => cell.padEnd(widths[at])).join('  ')}`.trimEnd();
  return rows.map(lineOf).join('\n');
}
