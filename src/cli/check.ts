import { Checker, NO_RECALL } from '../check/checker.ts';
import { SYSTEM_CLOCK } from '../clock.ts';
import { exitStatusOf, printDiagnosis } from './print-diagnosis.ts';
import type { SettingFlags } from './settings.ts';
import { findNode, withClusters } from './with-clusters.ts';

export interface CheckFlags extends SettingFlags {
  readonly json?: boolean;
  readonly report?: string;
}

export function check(name: string, flags: CheckFlags): Promise<number> {
  return withClusters(flags, async ({ clusters, catalogue }) => {
    const { cluster, node } = await findNode(clusters, name);
    const checker = new Checker(catalogue, NO_RECALL, SYSTEM_CLOCK);
    const { diagnosis, snapshot, history } = await checker.check(cluster, node);
    printDiagnosis(diagnosis, flags);
    if (flags.report !== undefined) {
      const { writeReport } = await import('../report/write-report.ts');
      const paths = await writeReport(flags.report, { ...snapshot, diagnosis, history, catalogue });
      process.stderr.write(paths.map((path) => `Wrote ${path}\n`).join(''));
    }
    return exitStatusOf([diagnosis]);
  });
}
