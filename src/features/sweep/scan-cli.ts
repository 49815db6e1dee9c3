import { attempt } from '../../core/node/problem.ts';
import type { NodeReport } from '../../core/node/report.ts';
import { troubledFirst } from '../../core/node/worst-first.ts';
import { reportJson } from '../../core/words/report-json.ts';
import { type Output, progressBar } from '../../platform/cli/progress-bar.ts';
import { printable, toJson } from '../../platform/cli/terminal-text.ts';
import { type Condition, exitStatusOf, type Terminal, toCsv } from '../nodes/index.ts';
import { DEFAULT_PROFILES, scanCluster } from './scan.ts';
import { scanNotes, scanTable } from './views/scan-text.ts';

export interface ScanFlags {
  readonly selector?: string;
  readonly json?: boolean;
  readonly csv?: boolean;
  readonly failOn?: readonly Condition[];
  /** The most kubelets of a cluster to take profiles of. */
  readonly profiles?: number;
}

interface ScanInput extends Terminal, ScanFlags {
  readonly stdout?: Output;
  readonly stderr?: Output;
}

/** Prints every node, worst first, and returns the exit status. */
export async function scan(input: ScanInput): Promise<number> {
  const { clusters, catalogue, clock, stdout = process.stdout, stderr = process.stderr } = input;
  const { selector = null, profiles: maxChecks = DEFAULT_PROFILES } = input;
  const progress = progressBar(stderr, 'Reading kubelets');
  const how = { catalogue, selector, maxChecks, progress, clock };
  const scans = await Promise.all(
    clusters.map(async (cluster) => ({ cluster, ...(await attempt(scanCluster(cluster, how))) })),
  );
  progress.end();

  const rows = scans
    .flatMap((result) => (result.ok ? result.value.reports : []))
    .sort(troubledFirst);
  stdout.write(render(rows, input));
  for (const result of scans) {
    const notes = result.ok
      ? scanNotes(result.value, selector !== null)
      : [`${result.problem.cause} ${result.problem.next}`];
    for (const note of notes) stderr.write(`${result.cluster.name}: ${printable(note)}\n`);
  }
  const status = exitStatusOf(rows, input.failOn);
  // Having measured nothing is not a clean bill of health.
  const incomplete = rows.length === 0 || scans.some(({ ok }) => !ok);
  return status === 0 && incomplete ? 2 : status;
}

function render(rows: readonly NodeReport[], { json, csv, clusters }: ScanInput): string {
  if (json) return toJson(rows.map(reportJson));
  if (!csv) return scanTable(rows, clusters.length > 1);
  return toCsv(rows.map((row) => ({ cluster: row.cluster, briefs: [row] })));
}
