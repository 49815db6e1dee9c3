import { formatCount } from '../../src/core/node/units.ts';
import type { Count, Measure, Target } from './measure.ts';

/** A quick run allows this multiple of the misses that a target does: the nodes of one fleet are missed together. */
const QUICK_MISSES = 2.5;
/** And this share of cases where a full run allows none. */
const QUICK_FEW = 0.1;
/** A quick run's seeds have fewer false alarms than the rest, so only this share of the target shows them tripling. */
const QUICK_ALARMS = 0.4;
/** So small a sample can have this many false alarms by chance, though their rate meets its target. */
const FEW = { cases: 100, alarms: 2 };

/** The seeds are fixed, so even a quick run can hold false alarms to their targets without being flaky. */
export function isMet({ count, target }: Measure, isQuick: boolean): boolean {
  if (!target) return true;
  const { part, whole } = count;
  if (whole === 0) return false;
  if (target === 'none') return part <= (isQuick ? QUICK_FEW * whole : 0);
  if ('atLeast' in target) {
    return (
      whole - part <=
      (isQuick ? QUICK_MISSES : 1) * (whole - (target.heldTo ?? target.atLeast) * whole)
    );
  }
  if ('atMost' in target) return part <= target.atMost * whole;
  if (isQuick && whole < FEW.cases) return part <= FEW.alarms;
  return part < ((isQuick ? QUICK_ALARMS : 1) * whole) / target.under;
}

export function ratioText({ part, whole }: Count): string {
  const percent = whole === 0 ? 'n/a' : `${((100 * part) / whole).toFixed(2)}%`;
  return `${percent} (${formatCount(part)} of ${formatCount(whole)})`;
}

function targetText(target: Target): string {
  if (target === 'none') return 'none';
  if ('atMost' in target) return `at most ${100 * target.atMost}%`;
  if ('under' in target) return `under 1 in ${formatCount(target.under)}`;
  return `${100 * target.atLeast}%${target.heldTo ? `, held to ${100 * target.heldTo}%` : ''}`;
}

export function tableOf(measures: readonly Measure[], isQuick: boolean): string {
  const missed = isQuick ? ": MISSED a quick run's own bound" : ': MISSED';
  const rows = [
    ['Measure', 'Result', 'Target'],
    ...measures.map((measure) => {
      const { name, count, target } = measure;
      const aim = target ? targetText(target) + (isMet(measure, isQuick) ? '' : missed) : '';
      return [name, ratioText(count), aim];
    }),
  ];
  const widths = rows[0].map((_, at) => Math.max(...rows.map((row) => row[at].length)));
  const lineOf = (row: readonly string[]): string =>
    `  ${row.map((cell, at) => cell.padEnd(widths[at])).join('  ')}`.trimEnd();
  return rows.map(lineOf).join('\n');
}
