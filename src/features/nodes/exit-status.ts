import { gaveNoMetrics, kubeletOf, type NodeReport, othersOf } from '../../core/node/report.ts';
import { someOf } from '../../core/node/units.ts';
import { printable } from '../../platform/cli/terminal-text.ts';
import type { Condition } from './fail-on.ts';

type Holds = (report: NodeReport, all: readonly Condition[]) => boolean;

const CONDITIONS: Readonly<Record<Condition, readonly [reason: string, holds: Holds]>> = {
  suspect: ['the kubelet may be leaking', (report) => kubeletOf(report).verdict === 'suspect'],
  affected: [
    'the kubelet or the runtime has a version with a known leak',
    (report) => kubeletOf(report).upgradeTo !== null || !!report.runtime?.upgradeTo,
  ],
  unverified: ['no fix is verified', (report) => kubeletOf(report).fix?.status !== 'verified'],
  node: ['the node has a problem', ({ problems }) => problems.length > 0],
  others: [
    'something besides the kubelet leaks, or may',
    (report, all) =>
      othersOf(report).some(({ verdict }) => verdict === 'leak' || all.includes('suspect')),
  ],
};

/**
 * 1 if there is any leak or one of `failOn`, else 2 if anything could not be measured, else 0. A
 * pipeline's log may show nothing else, so each condition that holds is told on stderr.
 */
export function exitStatusOf(
  reports: readonly NodeReport[],
  failOn: readonly Condition[] = [],
): number {
  const failed = [...new Set(failOn)].filter((name) => {
    const [reason, holds] = CONDITIONS[name];
    const failing = reports.filter((report) => holds(report, failOn));
    const nodes = someOf(failing.flatMap(({ node }) => node || []));
    if (failing.length > 0)
      process.stderr.write(`--fail-on ${name}: ${reason}${nodes && ` (${printable(nodes)})`}.\n`);
    return failing.length > 0;
  });
  const kubelets = reports.map(kubeletOf);
  if (failed.length > 0 || kubelets.some(({ verdict }) => verdict === 'leak')) return 1;
  return kubelets.some((each) => each.verdict === 'unknown' || gaveNoMetrics(each)) ? 2 : 0;
}
