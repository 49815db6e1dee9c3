import type { Diagnosis } from '../../../core/node/diagnosis.ts';
import type { NodeStatus } from '../../../core/node/node-status.ts';
import { formatBytes, formatCount, plural } from '../../../core/node/units.ts';
import type { Scan } from '../scan.ts';
import { verdictClause } from '../../../core/words/headline.ts';
import { briefProblems } from '../../../core/words/node-problems.ts';
import { summaryText } from '../../../core/words/summary.ts';
import { countNodes } from '../../../core/words/tally.ts';
import { printable } from '../../../platform/cli/terminal-text.ts';

export interface ScanRow {
  readonly diagnosis: Diagnosis;
  readonly status: NodeStatus;
}

export function scanTable(rows: readonly ScanRow[], withCluster: boolean): string {
  if (rows.length === 0) return '';
  const counts = countNodes(rows.map(({ status }) => status));
  const troubled = counts.troubled > 0 ? `${formatCount(counts.troubled)} in trouble, ` : '';
  const tally = `${troubled}${formatCount(counts.leaking)} leaking, ${formatCount(counts.suspect)} suspect, ${formatCount(counts.unmeasured)} not measured, ${formatCount(counts.healthy)} healthy`;
  const head = ['NODE', 'VERDICT', 'SEVERITY', 'VERSION', 'PODS', 'RSS', 'FINDING'];
  const body = rows.map(({ diagnosis, status }) =>
    [
      withCluster ? `${diagnosis.cluster}/${status.node}` : status.node,
      status.verdict,
      status.severity,
      status.version ?? '-',
      String(status.pods ?? '-'),
      status.rssBytes === null ? '-' : formatBytes(status.rssBytes),
      findingOf(status),
    ].map(printable),
  );
  return `${aligned([head, ...body])}\n\n${tally}\n`;
}

/** The verdict's column is the kubelet's, so the node's own state leads here. */
function findingOf({ problems, others, summary, verdict }: NodeStatus): string {
  return [
    problems.length > 0 && `NODE: ${briefProblems(problems)}.`,
    ...others.map((other) => `${verdictClause(other)}.`),
    summary && summaryText(summary, verdict),
  ]
    .filter(Boolean)
    .join(' ');
}

/** What a cluster's rows leave unsaid. */
export function scanNotes(
  { diagnoses, inTransit, unchecked }: Scan,
  hasSelector: boolean,
): string[] {
  return [
    inTransit.length > 0 && `left out ${plural(inTransit.length, 'node')} joining or leaving.`,
    unchecked > 0 &&
      `judged the least suspicious ${plural(unchecked, 'node')} by metrics alone. Raise --profiles for more.`,
    diagnoses.length === 0 && (hasSelector ? 'no node matches the selector.' : 'no nodes.'),
  ].filter((note) => note !== false);
}

function aligned(lines: readonly (readonly string[])[]): string {
  const widths = (lines[0] ?? []).map((_, column) =>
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
