import {
  type ComponentBrief,
  kubeletOf,
  type NodeBrief,
  othersOf,
} from '../../../core/node/report.ts';
import { evictionAtMsOf, troubledFirst } from '../../../core/node/worst-first.ts';
import { problemText } from '../../../core/words/node-problems.ts';
import { componentName } from '../../../core/words/phrases.ts';
import { summaryText } from '../../../core/words/summary.ts';

export interface ClusterTable {
  readonly cluster: string;
  readonly briefs: readonly NodeBrief[];
  /** Only for the nodes that have stopped answering. */
  readonly lastAnswerMsByNode?: ReadonlyMap<string, number>;
}

type Row = NodeBrief & { readonly kubelet: ComponentBrief; readonly lastAnswerMs: number | null };
type Cell = string | number | null | undefined;

const COLUMNS: Readonly<Record<string, (row: Row) => Cell>> = {
  cluster: (row) => row.cluster,
  node: (row) => row.node,
  verdict: (row) => row.kubelet.verdict,
  severity: (row) => row.kubelet.severity,
  kubelet_version: (row) => row.kubelet.version,
  pods: (row) => row.kubelet.pods,
  rss_bytes: (row) => row.kubelet.rssBytes,
  growth_bytes_per_day: (row) => row.kubelet.growth?.bytesPerDay,
  earliest_eviction: (row) => toIso(row.kubelet.evictionAtMs),
  leak: (row) => row.kubelet.leak?.id,
  leaked_bytes: (row) => row.kubelet.leak?.bytes,
  site: (row) => row.kubelet.leak?.site,
  upgrade_to: (row) => row.kubelet.leak?.upgradeTo ?? row.kubelet.upgradeTo,
  fix: (row) => row.kubelet.fix?.status,
  summary: (row) =>
    row.kubelet.verdict === 'healthy'
      ? null
      : summaryText(row.kubelet.summary, row.kubelet.verdict),
  silent_since: (row) => toIso(row.lastAnswerMs),
  node_problems: (row) => row.problems.map(({ code }) => code).join(' '),
  node_state: (row) => row.problems.map(problemText).join(' '),
  others: (row) =>
    othersOf(row)
      .map((other) => `${other.verdict} in ${componentName(other.component)}`)
      .join(', '),
  previous_leak: (row) => row.kubelet.previousLeak?.id,
  runtime: (row) => row.runtime && `${row.runtime.name} ${row.runtime.version ?? ''}`.trim(),
  runtime_upgrade_to: (row) => row.runtime?.upgradeTo,
  status: (row) => row.status,
  cause: (row) => row.cause?.kind,
  cause_name: (row) => row.cause?.name,
  cause_bytes: (row) => row.cause?.bytes,
  node_eviction: (row) => toIso(evictionAtMsOf(row)),
};

function toIso(atMs: number | null): string | null {
  return atMs === null ? null : new Date(atMs).toISOString();
}

/** Every node, worst first. */
export function toCsv(tables: readonly ClusterTable[]): string {
  const rows = tables
    .flatMap(({ cluster, briefs, lastAnswerMsByNode }) =>
      briefs.map((status) => ({
        ...status,
        cluster,
        kubelet: kubeletOf(status),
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

/** It can hold no formula, and a program must be able to parse it. */
const ISO_TIME = /^\d{4}-\d\d-\d\dT[\d:.]{8,12}Z$/;

function toCell(value: Cell): string {
  if (typeof value === 'number') return String(Math.round(value));
  if (!value) return '';
  if (ISO_TIME.test(value)) return `"${value}"`;
  // Where the list separator is a semicolon, Excel splits there whatever the quotes say.
  const flat = value.replaceAll(/\p{Cc}/gu, ' ').replaceAll(/;(?=[\s"]*[=+@-])/g, ";'");
  return `"${NOT_PLAINLY_TEXT.test(flat) ? "'" : ''}${flat.replaceAll('"', '""')}"`;
}
