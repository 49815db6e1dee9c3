import { type NodeStatus, troubledFirst } from '../../../core/node/node-status.ts';
import { problemText } from '../../../core/words/node-problems.ts';
import { componentName } from '../../../core/words/phrases.ts';
import { summaryText } from '../../../core/words/summary.ts';

export interface ClusterTable {
  readonly cluster: string;
  readonly statuses: readonly NodeStatus[];
  /** Only for the nodes that have stopped answering. */
  readonly lastAnswerMsByNode?: ReadonlyMap<string, number>;
}

type Row = NodeStatus & { readonly cluster: string; readonly lastAnswerMs: number | null };
type Cell = string | number | null | undefined;

const COLUMNS: Readonly<Record<string, (row: Row) => Cell>> = {
  cluster: (row) => row.cluster,
  node: (row) => row.node,
  verdict: (row) => row.verdict,
  severity: (row) => row.severity,
  kubelet_version: (row) => row.version,
  pods: (row) => row.pods,
  rss_bytes: (row) => row.rssBytes,
  growth_bytes_per_day: (row) => row.growthBytesPerDay,
  earliest_eviction: (row) => toIso(row.evictionAtMs),
  leak: (row) => row.leak?.id,
  leaked_bytes: (row) => row.leak?.bytes,
  site: (row) => row.leak?.site,
  upgrade_to: (row) => row.leak?.upgradeTo ?? row.upgradeTo,
  fix: (row) => row.fix?.status,
  summary: (row) => row.summary && summaryText(row.summary, row.verdict),
  silent_since: (row) => toIso(row.lastAnswerMs),
  node_problems: (row) => row.problems.map(({ code }) => code).join(' '),
  node_state: (row) => row.problems.map(problemText).join(' '),
  others: (row) =>
    row.others.map((other) => `${other.verdict} in ${componentName(other.component)}`).join(', '),
  previous_leak: (row) => row.previousLeak?.id,
  runtime: (row) => row.runtime && `${row.runtime.name} ${row.runtime.version ?? ''}`.trim(),
  runtime_upgrade_to: (row) => row.runtime?.upgradeTo,
};

function toIso(atMs: number | null): string | null {
  return atMs === null ? null : new Date(atMs).toISOString();
}

/** Every node, worst first. */
export function toCsv(tables: readonly ClusterTable[]): string {
  const rows = tables
    .flatMap(({ cluster, statuses, lastAnswerMsByNode }) =>
      statuses.map((status) => ({
        ...status,
        cluster,
        lastAnswerMs: lastAnswerMsByNode?.get(status.node) ?? null,
      })),
    )
    .sort(troubledFirst)
    .map((row) => Object.values(COLUMNS).map((column) => column(row)));
  return csvOf([Object.keys(COLUMNS), ...rows]);
}

/** The first row is the header. The byte order mark makes Excel read it as UTF-8. */
export function csvOf([header = [], ...rows]: readonly (readonly Cell[])[]): string {
  const lines = [header, ...rows.map((row) => row.map(toCell))];
  return `\ufeff${lines.map((cells) => `${cells.join(',')}\r\n`).join('')}`;
}

// What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
const NOT_PLAINLY_TEXT =
  /^[^a-z]|^(true|false)$|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-. ]?\d[-.\d]*$/i;

function toCell(value: Cell): string {
  if (typeof value === 'number') return String(Math.round(value));
  if (!value) return '';
  // Where the list separator is a semicolon, Excel splits there whatever the quotes say.
  const flat = value.replaceAll(/\p{Cc}/gu, ' ').replaceAll(/;(?=[\s"]*[=+@-])/g, ";'");
  return `"${NOT_PLAINLY_TEXT.test(flat) ? "'" : ''}${flat.replaceAll('"', '""')}"`;
}
