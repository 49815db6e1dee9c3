import { kubeletOf, type NodeReport, othersOf } from '../../core/node/report.ts';
import type { Condition } from './fail-on.ts';

const CONDITIONS = {
  suspect: (report) => kubeletOf(report).verdict === 'suspect',
  affected: (report) => kubeletOf(report).upgradeTo !== null || !!report.runtime?.upgradeTo,
  unverified: (report) => kubeletOf(report).fix?.status !== 'verified',
  node: ({ problems }) => problems.length > 0,
  others: (report) => othersOf(report).some(({ verdict }) => verdict === 'leak'),
} satisfies Record<Condition, (report: NodeReport) => boolean>;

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
