import { InvalidArgumentError } from 'commander';
import { kubeletOf, type NodeReport, othersOf } from '../../core/node/report.ts';

/** What `--fail-on` can add to a kubelet's leak. */
const CONDITIONS = {
  suspect: (report) => kubeletOf(report).verdict === 'suspect',
  affected: (report) => kubeletOf(report).upgradeTo !== null || !!report.runtime?.upgradeTo,
  unverified: (report) => kubeletOf(report).fix?.status !== 'verified',
  node: ({ problems }) => problems.length > 0,
  others: (report) => othersOf(report).some(({ verdict }) => verdict === 'leak'),
} satisfies Record<string, (report: NodeReport) => boolean>;

export type Condition = keyof typeof CONDITIONS;
export const CONDITION_NAMES = Object.keys(CONDITIONS).join(', ');

/** The flag can be given more than once. */
export function parseConditions(text: string, earlier: readonly Condition[] = []): Condition[] {
  const names = text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const known = names.filter((name): name is Condition => Object.hasOwn(CONDITIONS, name));
  if (names.length > 0 && known.length === names.length) return [...earlier, ...known];
  throw new InvalidArgumentError(`It takes a comma-separated list of: ${CONDITION_NAMES}.`);
}

/** 1 if there is any leak or one of `failOn`, else 2 if anything could not be measured, else 0. */
export function exitStatusOf(
  reports: readonly NodeReport[],
  failOn: readonly Condition[] = [],
): number {
  const fails = (report: NodeReport): boolean =>
    kubeletOf(report).verdict === 'leak' ||
    failOn.some((name) => CONDITIONS[name](report)) ||
    (failOn.includes('others') && failOn.includes('suspect') && othersOf(report).length > 0);
  if (reports.some(fails)) return 1;
  return reports.some((report) => kubeletOf(report).verdict === 'unknown') ? 2 : 0;
}
