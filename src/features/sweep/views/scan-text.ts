import { kubeletOf, type NodeBrief, othersOf } from '../../../core/node/report.ts';
import { formatBytes, plural } from '../../../core/node/units.ts';
import { verdictClause } from '../../../core/words/headline.ts';
import { briefProblems } from '../../../core/words/node-problems.ts';
import { summaryText } from '../../../core/words/summary.ts';
import { countNodes, tally } from '../../../core/words/tally.ts';
import { printable } from '../../../platform/cli/terminal-text.ts';
import type { Scan } from '../scan.ts';

export function scanTable(rows: readonly NodeBrief[], withCluster: boolean): string {
  if (rows.length === 0) return '';
  const counts = tally(countNodes(rows), ['leaking', 'suspect', 'not measured', 'healthy']);
  const head = ['NODE', 'VERDICT', 'SEVERITY', 'VERSION', 'PODS', 'RSS', 'FINDING'];
  const body = rows.map((row) => {
    const status = kubeletOf(row);
    return [
      withCluster ? `${row.cluster}/${status.node}` : status.node,
      status.verdict,
      status.severity,
      status.version ?? '-',
      String(status.pods ?? '-'),
      status.rssBytes === null ? '-' : formatBytes(status.rssBytes),
      findingOf(row),
    ].map(printable);
  });
  return `${aligned([head, ...body])}\n\n${counts}\n`;
}

/** The verdict's column is the kubelet's, so the node's own state leads here. */
function findingOf(node: NodeBrief): string {
  const { problems } = node;
  const { summary, verdict } = kubeletOf(node);
  return [
    problems.length > 0 && `NODE: ${briefProblems(node)}.`,
    ...othersOf(node).map((other) => `${verdictClause(other)}.`),
    verdict !== 'healthy' && summaryText(summary, verdict),
  ]
    .filter(Boolean)
    .join(' ');
}

/** What a cluster's rows leave unsaid. */
export function scanNotes({ reports, inTransit, unchecked }: Scan, hasSelector: boolean): string[] {
  return [
    inTransit.length > 0 && `left out ${plural(inTransit.length, 'node')} joining or leaving.`,
    unchecked > 0 &&
      `judged the least suspicious ${plural(unchecked, 'node')} by metrics alone. Raise --profiles for more.`,
    reports.length === 0 && (hasSelector ? 'no node matches the selector.' : 'no nodes.'),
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
