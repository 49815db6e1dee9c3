import type { Diagnosis } from '../node/diagnosis.ts';
import type { FileAdvice, FileEvidence, FileNote, FileSummary } from '../node/file-note.ts';
import type { TableUnit } from '../node/function-table.ts';
import { type ComponentBrief, kubeletOf, type NodeReport, othersOf } from '../node/report.ts';
import type { Component } from '../node/target.ts';
import { formatBytes, formatCount, formatPercent, plural, someOf } from '../node/units.ts';
import {
  backticked,
  captureCommands,
  componentName,
  runtimeUnit,
  safeName,
  siteName,
} from './phrases.ts';
import type { Wording } from './wording.ts';

// The sentences that only a verdict from files has.

const MAX_LISTED = 10;
const FILES_NAMED = 3;

/** The last two steps of a path tell snapshots apart, and the rest is noise. */
export function shortPath(path: string): string {
  return path.split(/[/\\]/).slice(-2).join('/');
}

function fileName(path: string): string {
  return backticked(shortPath(path));
}

function amountIn(unit: TableUnit, amount: number): string {
  return unit === 'bytes' ? formatBytes(amount) : `${formatCount(amount)} ${unit}`;
}

export const FILE_EVIDENCE: Wording<FileEvidence> = {
  dominant: ({ unit, total, sites }) => {
    const shares = sites.map(
      ({ name, amount }) => `${siteName(name)} (${formatPercent(amount / total)})`,
    );
    return `Of ${amountIn(unit, total)}${unit === 'bytes' ? ' of heap' : ''}, the most is in ${shares.join(', ')}.`;
  },
  stuck: ({ site, amount, total, limit }) =>
    `${plural(amount, 'goroutine')}, ${formatPercent(amount / total)} of all, wait in ${siteName(site)}. Pods do not multiply those, and no such place should hold over ${limit}.`,
  'table-signature': ({ site, unit, amount, total }) =>
    `The table shows at least ${amountIn(unit, amount)}, ${formatPercent(amount / total)} of all, in this bug's functions under ${siteName(site)}.`,
  'table-leaf': ({ site, unit, amount, total }) =>
    `${amountIn(unit, amount)}, ${formatPercent(amount / total)} of all, is in ${siteName(site)} and its like, as with this bug. The rows that would show their callers are missing.`,
};

export const FILE_NOTES: Wording<FileNote> = {
  'assumed-kubelet': () =>
    "Nothing in the input says which program this is. It is held to a kubelet's norms.",
  'assumed-in-use': () => 'The table has no `Type:` line, so it is taken to show memory in use.',
  'no-dates': () =>
    'The times have no dates, so each reading is taken to be within a day of the one before.',
  'cut-name': ({ text, program }) =>
    `${backticked(text)} is cut short, and is taken for ${program}${program === 'containerd' ? ', though it may be a shim' : ''}. \`ps aux\` shows whole names.`,
  cgroup: () =>
    'The size is that of a whole cgroup, so it can include other processes, and cache that the kernel frees by itself.',
  summed: ({ count }) =>
    `The size is the sum of ${count} rows, which counts any memory that they share more than once.`,
  requested: ({ bytes, capacityBytes }) =>
    `The pods request ${bytes > 0 ? `only ${formatBytes(bytes)}` : 'none'} of the node's ${formatBytes(capacityBytes)}, so the scheduler sees room whatever they use.`,
  difference: () =>
    'The table is a difference of two profiles, so it shows what was gained and not all that is held.',
  'columns-left-out': ({ names }) =>
    `Left out, since they are not sizes of a process: ${someOf(
      names.map((name) => backticked(name)),
      5,
    )}.`,
  crashed: ({ reason }) =>
    `This process has crashed, with ${backticked(reason)}, so nothing more can be read from it.`,
  'several-dumps': ({ count }) =>
    `The log holds ${plural(count, 'dump')} of this program. The largest was judged.`,
  'process-unknown': processText,
  part: ({ of, share }) =>
    `This is only a part of ${PART_NAMES[of]}${share === null ? '' : `, ${formatPercent(share)} of it`}. The rest could hold more.`,
};

export function isFileNote(note: { readonly kind: string }): boolean {
  return note.kind in FILE_NOTES;
}

const PART_NAMES = {
  goroutine: 'a goroutine dump',
  heap: 'a heap profile',
  table: "pprof's table",
};

function processText({ files, treated }: FileNote & { kind: 'process-unknown' }): string {
  const names = someOf(
    files.map((file, at) => (at < FILES_NAMED ? fileName(file) : file)),
    FILES_NAMED,
  );
  const what = files.length > 1 ? names : `the figures in ${names}`;
  const done =
    treated === 'apart'
      ? 'Each was judged apart, and this is the worst.'
      : 'They were taken for one; if they are not, analyze them one at a time.';
  return `It cannot be told whether ${what} are of one process. ${done}`;
}

/** For the first line, where files give no verdict. Other news goes before the lack of one. */
export function fileClause(
  { summary, component, rssBytes }: ComponentBrief,
  isAfterOthers: boolean,
): string | null {
  const name = componentName(component);
  if (summary.kind === 'inconclusive') return `${name} cannot be judged from this`;
  if (summary.kind !== 'node-only' && summary.kind !== 'no-norms') return null;
  if (isAfterOthers) return '';
  if (summary.kind === 'node-only') return 'no shortage of memory is shown';
  return `${name} ${rssBytes ? `uses ${formatBytes(rssBytes)}, and ` : ''}is not judged`;
}

export function fileSummaryText(summary: FileSummary): string {
  if (summary.kind === 'node-only') return machineText(summary);
  if (summary.kind === 'fills-node')
    return `It holds ${formatPercent(summary.share)} of the machine, though one size cannot show a leak.`;
  if (summary.kind === 'no-norms') {
    if (summary.name === null) {
      return "This is not a kubelet's code, and it does not say whose it is, so only growth could show a leak.";
    }
    return `This is from ${backticked(summary.name)}. There are no norms for its size, so only growth could show a leak.`;
  }
  return {
    part: 'What is here shows no known leak, but a part cannot show health.',
    counts: 'The table shows no known leak, but counts without sizes or stacks cannot show health.',
    crashed: 'The process crashed, and what is left of it shows no leak.',
  }[summary.because];
}

function machineText({ host, workingSetBytes }: FileSummary & { kind: 'node-only' }): string {
  const { totalBytes, availableBytes, kernelBytes, holders: [largest] = [] } = host;
  const of = totalBytes ? ` of ${formatBytes(totalBytes)}` : '';
  return [
    availableBytes !== undefined && `The node has ${formatBytes(availableBytes)}${of} available.`,
    workingSetBytes &&
      `The node's working set, ${formatBytes(workingSetBytes)}, counts cache that is in use.`,
    kernelBytes && `The kernel has ${formatBytes(kernelBytes)} that it cannot reclaim.`,
    largest?.name &&
      `The largest that is listed is ${backticked(largest.name)}, with ${formatBytes(largest.bytes)}.`,
    'No running process was measured, so no leak is shown or ruled out.',
  ]
    .filter(Boolean)
    .join(' ');
}

export const FILE_ADVICE: Wording<FileAdvice> = {
  'after-crash': (_, { component }) =>
    `Read what it logged before the crash${logCommand(component)}. The process that replaced it starts afresh, so check that one in a few hours.`,
  'compare-later': () =>
    'To see whether it grows, measure it every ten minutes for an hour, with `date` before each, and analyze those together.',
  'fetch-processes': () =>
    'To see what each process holds, analyze the output of `free -h; ps aux` on the node.',
  'fetch-profiles': (_, { component }) => `To name the cause, ${profileSteps(component)}.`,
  'fetch-whole': ({ of }, { component, node }) => {
    if (of === 'table') {
      return 'Give the profile itself, or every row of `go tool pprof -top -sample_index=inuse_space FILE`.';
    }
    return component.id === 'kubelet'
      ? `Give the whole of it, or run ${captureCommands(node)}.`
      : 'Give the whole of it.';
  },
};

function logCommand({ id, name }: Component): string {
  if (id === 'kubelet') return ', with `journalctl -u kubelet`';
  return id === 'runtime' ? `, with \`journalctl -u ${runtimeUnit(name)}\`` : '';
}

/** Of a node's daemons only the kubelet serves profiles by default, and turning them on takes a restart. */
function profileSteps({ name }: Component): string {
  if (name === 'containerd') {
    return "analyze the output of `ctr pprof heap` and `ctr pprof goroutines`, which need a debug socket in containerd's configuration";
  }
  const setting = name === 'kube-proxy' ? '`enableProfiling`' : 'profiling';
  return `turn on ${setting} for ${safeName(name, 'it')}, if it is written in Go, and analyze its \`/debug/pprof/heap\` once it has grown again`;
}

/** A line for each other node, process and program, the worst first. */
export function alongsideLines(
  report: NodeReport,
  headlineText: (node: NodeReport) => string,
): string[] {
  const { alongside = [], node } = report;
  const { component } = kubeletOf(report);
  const lines = alongside.slice(0, MAX_LISTED).map((beside) => {
    const other = kubeletOf(beside);
    const isTwin = other.component.name === component.name && other.component.id === component.id;
    const file = beside.file && (isTwin || other.node !== node) ? fileName(beside.file) : null;
    const where = other.node !== node && other.node !== '' ? backticked(other.node) : file;
    const size = other.rssBytes === null ? '' : `, RSS ${formatBytes(other.rssBytes)}`;
    const pace = other.growth ? `, growing ${formatBytes(other.growth.bytesPerDay)} a day` : '';
    if (other.summary.kind === 'node-only') return headlineText(beside);
    const more = othersOf(beside).map(
      (each) => `; ${componentName(each.component)}: ${each.verdict}`,
    );
    return `${where ? `${where}: ` : ''}${componentName(other.component)}${size}${pace}: ${stateOf(other)}${more.join('')}`;
  });
  const rest = alongside.length - lines.length;
  return rest > 0 ? [...lines, `and ${formatCount(rest)} more`] : lines;
}

function stateOf({ summary, verdict, leak }: Diagnosis): string {
  if (summary.kind === 'no-norms') return 'not judged';
  return leak ? `${verdict} (${leak.id})` : verdict;
}
