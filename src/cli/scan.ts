import { SYSTEM_CLOCK } from '../clock.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Catalogue } from '../diagnosis/catalogue.ts';
import type { Diagnosis } from '../diagnosis/diagnosis.ts';
import { toCsv } from '../fleet/csv.ts';
import { type Standing, countVerdicts, toStanding, worstFirst } from '../fleet/standing.ts';
import { survey } from '../fleet/survey.ts';
import { attempt } from '../problem.ts';
import { formatBytes, formatCount, plural } from '../units.ts';
import { exitStatusOf } from './print-diagnosis.ts';
import { printable, toJson } from './terminal-text.ts';
import { type Terminal, progressBar } from './progress-bar.ts';

const DEFAULT_PROFILES = 100;

export interface ScanOptions {
  readonly clusters: readonly Cluster[];
  readonly catalogue: Catalogue;
  readonly selector?: string;
  readonly json?: boolean;
  readonly csv?: boolean;
  /** The most kubelets of a cluster to take profiles of. */
  readonly profiles?: number;
  readonly stdout?: Terminal;
  readonly stderr?: Terminal;
}

interface Row {
  readonly diagnosis: Diagnosis;
  readonly standing: Standing;
}

/** Prints every node, worst first, and returns the exit status. */
export async function scan(options: ScanOptions): Promise<number> {
  const { clusters, catalogue, stdout = process.stdout, stderr = process.stderr } = options;
  const { selector = null, profiles: maxChecks = DEFAULT_PROFILES } = options;
  const progress = progressBar(stderr, 'Reading kubelets');
  const how = { catalogue, selector, maxChecks, progress, clock: SYSTEM_CLOCK };
  const surveys = await Promise.all(
    clusters.map(async (cluster) => ({ cluster, ...(await attempt(survey(cluster, how))) })),
  );
  progress.end();

  const rows = surveys
    .flatMap((result) => (result.ok ? result.value.diagnoses : []))
    .map((diagnosis) => ({ diagnosis, standing: toStanding(diagnosis, Date.now()) }))
    .sort((a, b) => worstFirst(a.standing, b.standing));
  stdout.write(render(rows, options));

  for (const result of surveys) {
    const note = (text: string): unknown =>
      stderr.write(`${result.cluster.name}: ${printable(text)}\n`);
    if (!result.ok) {
      note(`${result.problem.cause} ${result.problem.next}`);
      continue;
    }
    const { diagnoses, inTransit, unchecked } = result.value;
    if (inTransit.length > 0)
      note(`left out ${plural(inTransit.length, 'node')} joining or leaving.`);
    if (unchecked > 0) {
      note(
        `judged the least suspicious ${plural(unchecked, 'node')} by metrics alone. Raise --profiles for more.`,
      );
    }
    if (diagnoses.length === 0) note(selector ? 'no node matches the selector.' : 'no nodes.');
  }
  const status = exitStatusOf(rows.map(({ diagnosis }) => diagnosis));
  // Having measured nothing is not a clean bill of health.
  const incomplete = rows.length === 0 || surveys.some(({ ok }) => !ok);
  return status === 0 && incomplete ? 2 : status;
}

function render(rows: readonly Row[], { json, csv, clusters }: ScanOptions): string {
  if (json) return toJson(rows.map(({ diagnosis }) => diagnosis));
  if (csv) {
    return toCsv(
      rows.map((row) => ({ cluster: row.diagnosis.cluster ?? '', standings: [row.standing] })),
    );
  }
  if (rows.length === 0) return '';
  const counts = countVerdicts(rows.map(({ standing }) => standing));
  const tally = `${formatCount(counts.leak)} leaking, ${formatCount(counts.suspect)} suspect, ${formatCount(counts.unknown)} not measured, ${formatCount(counts.healthy)} healthy`;
  return `${table(rows, clusters.length > 1)}\n\n${tally}\n`;
}

function table(rows: readonly Row[], withCluster: boolean): string {
  const head = ['NODE', 'VERDICT', 'SEVERITY', 'VERSION', 'PODS', 'RSS', 'FINDING'];
  const body = rows.map(({ diagnosis, standing }) =>
    [
      withCluster ? `${diagnosis.cluster}/${standing.node}` : standing.node,
      standing.verdict,
      standing.severity,
      standing.kubeletVersion ?? '-',
      String(standing.pods ?? '-'),
      standing.rssBytes === null ? '-' : formatBytes(standing.rssBytes),
      standing.summary ?? '',
    ].map(printable),
  );
  const lines = [head, ...body];
  const widths = head.map((_, column) =>
    lines.reduce((width, cells) => Math.max(width, cells[column]?.length ?? 0), 0),
  );
  return lines
    .map((cells) =>
      cells
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
