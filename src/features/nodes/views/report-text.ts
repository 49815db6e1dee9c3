import type { Note } from '../../../core/node/evidence.ts';
import { type Profile, sampleIndexOf } from '../../../core/node/profile.ts';
import { kubeletOf, type NodeReport, othersOf } from '../../../core/node/report.ts';
import type { HistoryEntry } from '../../../core/node/timeline.ts';
import { formatBytes, formatCount, truncate } from '../../../core/node/units.ts';
import { top } from '../../../core/profile/top.ts';
import { accountTable, accountTitle, restText } from '../../../core/words/account.ts';
import {
  type DiagnosisJson,
  type LeakJson,
  wordDiagnosis,
} from '../../../core/words/diagnosis-json.ts';
import { ALONGSIDE_TITLE, alongsideLines } from '../../../core/words/files.ts';
import { otherTexts } from '../../../core/words/others.ts';
import { capitalised, describeForecast } from '../../../core/words/phrases.ts';
import { code, codeBlock, prose, table } from './markdown.ts';

const TOP_ROWS = 12;

type Format = (value: number) => string;

/** A Markdown report that stands on its own in a ticket or an upstream bug. */
export function reportText(
  report: NodeReport,
  heap: Profile | null,
  goroutines: Profile | null,
  timeline: readonly HistoryEntry[] = [],
): string {
  const worded = wordDiagnosis(report);
  const { node, summary, evidence, advice, missing } = worded;
  const { component, version } = kubeletOf(report);
  const name = prose(component.name ?? capitalised(component.noun));
  const paragraphs = [
    `# ${name} report${node ? ` for ${code(node)}` : ''}`,
    prose(summary),
    table(['Item', 'Value'], facts({ ...worded, kubeletVersion: version }, name)),
    ...notes('On the node', worded.nodeProblems),
    ...othersOf(report)
      .map(otherTexts)
      .flatMap((other) =>
        notes(
          prose(other.title),
          [other.figures, ...other.advice].map((text) => ({ text })),
        ),
      ),
    ...accountSection(report),
    ...notes('Evidence', evidence),
    ...notes('What to do', advice),
    ...notes(
      ALONGSIDE_TITLE,
      alongsideLines(report).map((text) => ({ text })),
    ),
    ...notes('Not measured', missing),
    ...timelineSection(timeline),
    ...ranking('Top functions by bytes in use', heap, 'inuse_space', formatBytes),
    ...ranking('Top functions by objects in use', heap, 'inuse_objects', formatCount),
    ...(heap
      ? [
          'Go samples its heap, so these are estimates: one sample can stand for thousands of small objects.',
        ]
      : []),
    ...stacks(goroutines),
    'Written by kubelet-check.',
  ];
  return `${paragraphs.join('\n\n')}\n`;
}

function shown<T>(value: T | null | undefined, format: (value: T) => string): string | null {
  return value === null || value === undefined ? null : format(value);
}

function facts(report: DiagnosisJson, componentName: string): string[][] {
  const { verdict, severity, leak, nodeMemory, growth, forecast } = report;
  const rows = {
    Verdict: severity === 'none' ? verdict : `${verdict}, severity ${severity}`,
    ...(leak ? leakFacts(leak) : {}),
    Cluster: shown(report.cluster, code),
    [componentName]: shown(report.kubeletVersion, code),
    Observed: report.observedAt,
    Pods: shown(report.pods, formatCount),
    RSS: shown(report.rssBytes, formatBytes),
    'RSS of its peers': shown(report.peerRssBytes, formatBytes),
    [growth?.of === 'leak' ? 'Growth of the leak' : 'Growth of RSS']: shown(
      growth?.bytesPerDay,
      (bytes) => `${formatBytes(bytes)} a day`,
    ),
    'Pod evictions': shown(forecast, describeForecast),
    'Node memory': shown(nodeMemory.capacityBytes, formatBytes),
    'Available memory': shown(nodeMemory.availableBytes, formatBytes),
    'Memory pressure': shown(nodeMemory.pressure, (pressure) => (pressure ? 'yes' : 'no')),
    'Other large users': nodeMemory.topUsers
      .map(({ name, bytes }) => `${code(name)} ${formatBytes(bytes)}`)
      .join(', '),
  };
  return Object.entries(rows).flatMap(([name, value]) => (value ? [[name, value]] : []));
}

function leakFacts(leak: LeakJson): Record<string, string | null> {
  return {
    Leak: `${code(leak.id)}: ${prose(leak.title)}${leak.unproven ? ' (likely; no profile confirms it)' : ''}`,
    Cause: shown(leak.site, code),
    Leaked: shown(leak.bytes, formatBytes),
    'Upstream report': shown(leak.url, (url) => `<${encodeURI(url)}>`),
    'Fixed in': shown(leak.upgradeTo, code),
  };
}

function accountSection({ account, memory }: NodeReport): string[] {
  if (!account) return [];
  const title = accountTitle(account, memory.capacityBytes);
  return [`## ${title}`, codeBlock(accountTable(account)), prose(restText(account))];
}

function notes(heading: string, list: readonly Pick<Note, 'text'>[]): string[] {
  if (list.length === 0) return [];
  return [`## ${heading}`, list.map(({ text }) => `- ${prose(text)}`).join('\n')];
}

function timelineSection(entries: readonly HistoryEntry[]): string[] {
  const rows = entries.map(({ at, event, by, text }) => [
    at.slice(0, 19).replace('T', ' '),
    prose(event),
    by === null ? '' : code(by),
    prose(text),
  ]);
  return rows.length === 0 ? [] : ['## Timeline', table(['UTC', 'Event', 'By', 'Detail'], rows)];
}

function ranking(
  heading: string,
  profile: Profile | null,
  sampleIndex: string,
  format: Format,
): string[] {
  if (!profile || sampleIndexOf(profile, sampleIndex) === -1) return [];
  const { total, rows } = top(profile, { sampleIndex });
  if (total === 0) return [];
  const columns = (flat: string, share: string, cum: string, name: string): string =>
    `${flat.padStart(10)} ${share.padStart(6)} ${cum.padStart(10)}  ${truncate(name, 200)}`;
  const lines = rows
    .filter(({ flat }) => flat > 0)
    .slice(0, TOP_ROWS)
    .map(({ name, flat, cum }) =>
      columns(format(flat), `${((100 * flat) / total).toFixed(1)}%`, format(cum), name),
    );
  return [
    `## ${heading}`,
    `${format(total)} in all. \`flat\` is the function's own; \`cum\` adds what it calls.`,
    codeBlock([columns('flat', 'flat%', 'cum', 'function'), ...lines]),
  ];
}

/** Nearly every goroutine is parked in the same runtime function, so whole stacks say more than a ranking. */
function stacks(profile: Profile | null): string[] {
  const countByStack = new Map<string, number>();
  for (const { stack, values } of profile?.samples ?? []) {
    const frames = stack.filter((name) => !name.startsWith('runtime.')).slice(0, 8);
    const key = JSON.stringify(frames.length > 0 ? frames : stack.slice(0, 8));
    countByStack.set(key, (countByStack.get(key) ?? 0) + (values[0] ?? 0));
  }
  const lines = [...countByStack]
    .toSorted(([, a], [, b]) => b - a)
    .slice(0, 3)
    .flatMap(([key, count]) => [
      '',
      `${formatCount(count)} in`,
      ...(JSON.parse(key) as string[]).map((name) => `    ${truncate(name, 200)}`),
    ]);
  return lines.length === 0 ? [] : ['## Most common goroutines', codeBlock(lines.slice(1))];
}
