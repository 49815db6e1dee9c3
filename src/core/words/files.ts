import type { Diagnosis } from '../node/diagnosis.ts';
import type { FileAdvice, FileEvidence, FileNote, FileSummary } from '../node/file-note.ts';
import type { TableUnit } from '../node/function-table.ts';
import { kubeletOf, type NodeReport, othersOf } from '../node/report.ts';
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

export function fileEvidenceText(evidence: FileEvidence): string {
  if (evidence.kind === 'dominant') {
    const { unit, total, sites } = evidence;
    const shares = sites.map(
      ({ name, amount }) => `${siteName(name)} (${formatPercent(amount / total)})`,
    );
    return `Of ${amountIn(unit, total)}${unit === 'bytes' ? ' of heap' : ''}, the most is in ${shares.join(', ')}.`;
  }
  const share = formatPercent(evidence.amount / evidence.total);
  const site = siteName(evidence.site);
  switch (evidence.kind) {
    case 'stuck':
      return `${plural(evidence.amount, 'goroutine')}, ${share} of all, wait in ${site}. Pods do not multiply those, and no such place should hold over ${evidence.limit}.`;
    case 'table-signature':
      return `The table shows at least ${amountIn(evidence.unit, evidence.amount)}, ${share} of all, in this bug's functions under ${site}.`;
    case 'table-leaf':
      return `${amountIn(evidence.unit, evidence.amount)}, ${share} of all, is in ${site} and its like, as with this bug. The rows that would show their callers are missing.`;
  }
}

export function fileNoteText(note: FileNote): string {
  switch (note.kind) {
    case 'assumed-kubelet':
      return "Nothing in the input says which program it is of, so it is taken for a kubelet's.";
    case 'assumed-in-use':
      return 'The table has no `Type:` line, so it is taken to show memory in use.';
    case 'cgroup':
      return 'The size is that of a whole cgroup, so it can include other processes, and cache that the kernel frees by itself.';
    case 'no-dates':
      return 'The times have no dates, so each reading is taken to be within a day of the one before.';
    case 'cut-name':
      return `${backticked(note.text)} is cut short, and is taken for ${note.program}${note.program === 'containerd' ? ', though it may be a shim' : ''}. \`ps aux\` shows whole names.`;
    case 'difference':
      return 'The table is a difference of two profiles, so it shows what was gained and not all that is held.';
    case 'columns-left-out':
      return `Left out, since they are not sizes of a process: ${someOf(
        note.names.map((name) => backticked(name)),
        5,
      )}.`;
    case 'crashed':
      return `This process has crashed, with ${backticked(note.reason)}, so nothing more can be read from it.`;
    case 'several-dumps':
      return `The log holds ${plural(note.count, 'dump')} of this program. The largest was judged.`;
    case 'process-unknown':
      return processText(note);
    case 'part':
      return `This is only a part of ${PART_NAMES[note.of]}${note.share === null ? '' : `, ${formatPercent(note.share)} of it`}. The rest could hold more.`;
  }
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

export function fileSummaryText(summary: FileSummary): string {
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

export function fileAdviceText(
  advice: FileAdvice,
  { component, node }: Pick<Diagnosis, 'component' | 'node'>,
): string {
  switch (advice.kind) {
    case 'after-crash':
      return `Read what it logged before the crash${logCommand(component)}. The process that replaced it starts afresh, so check that one in a few hours.`;
    case 'compare-later':
      return 'To see whether it grows, measure it every ten minutes for an hour, with `date` before each, and analyze those together.';
    case 'fetch-processes':
      return 'To see what its processes hold, analyze the output of `free -h; ps aux` on the node.';
    case 'fetch-profiles':
      return `To name the cause, ${profileSteps(component)}.`;
    case 'fetch-whole':
      if (advice.of === 'table') {
        return 'Give the profile itself, or every row of `go tool pprof -top -sample_index=inuse_space FILE`.';
      }
      return component.id === 'kubelet'
        ? `Give the whole of it, or run ${captureCommands(node)}.`
        : 'Give the whole of it.';
  }
}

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
  return `turn on ${setting} for ${safeName(name, 'it')}, and analyze its \`/debug/pprof/heap\` once it has grown again`;
}

/** A line for each other node, process and program, the worst first. */
export function alongsideLines(report: NodeReport): string[] {
  const { alongside = [], node } = report;
  const { component } = kubeletOf(report);
  const lines = alongside.slice(0, MAX_LISTED).map((beside) => {
    const other = kubeletOf(beside);
    const isTwin = other.component.name === component.name && other.component.id === component.id;
    const file = beside.file && (isTwin || other.node !== node) ? fileName(beside.file) : null;
    const where = other.node !== node && other.node !== '' ? backticked(other.node) : file;
    const size = other.rssBytes === null ? '' : `, RSS ${formatBytes(other.rssBytes)}`;
    const pace = other.growth ? `, growing ${formatBytes(other.growth.bytesPerDay)} a day` : '';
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

const NOTE_KINDS: Readonly<Record<FileNote['kind'], true>> = {
  'assumed-kubelet': true,
  'assumed-in-use': true,
  cgroup: true,
  'no-dates': true,
  'cut-name': true,
  difference: true,
  'columns-left-out': true,
  crashed: true,
  'several-dumps': true,
  'process-unknown': true,
  part: true,
};

export function isFileNote(note: { readonly kind: string }): note is FileNote {
  return note.kind in NOTE_KINDS;
}
