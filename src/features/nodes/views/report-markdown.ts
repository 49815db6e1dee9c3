import { partition } from 'es-toolkit/array';
import type { Leak } from '../../../core/node/diagnosis.ts';
import type { PlacedIncident } from '../../../core/node/pod-fate.ts';
import { type Profile, sampleIndexOf } from '../../../core/node/profile.ts';
import { kubeletOf, type NodeReport } from '../../../core/node/report.ts';
import { byTime, type HistoryEntry } from '../../../core/node/timeline.ts';
import { formatBytes, formatCount, isoTime, truncate } from '../../../core/node/units.ts';
import { top } from '../../../core/profile/top.ts';
import { headline, headlineText, isBystander } from '../../../core/words/headline.ts';
import { capitalised } from '../../../core/words/phrases.ts';
import { incidentLine } from '../../../core/words/pod-fate.ts';
import { plainText, type Section, sectionsOf } from '../../../core/words/sections.ts';
import { plainTitleOf } from '../../../core/words/summary.ts';
import type { ReportInput } from '../assess.ts';
import { type Episode, worstOf } from '../rules/episodes.ts';
import { code, codeBlock, prose, table } from './markdown.ts';

const TOP_ROWS = 12;
const DEEDS: ReadonlySet<string> = new Set(['restarted', 'failed', 'snoozed']);
const SAMPLED =
  'Go samples its heap, so these are estimates: one sample can stand for thousands of small objects.';

/** A Markdown report that stands on its own in a ticket or an upstream bug. */
export function reportMarkdown(
  input: Pick<ReportInput, 'report'> & Partial<ReportInput>,
  opening?: readonly string[],
): string {
  const { report, heap = null, goroutines = null, timeline = [] } = input;
  const { component } = kubeletOf(report);
  const name = prose(component.name ?? capitalised(component.noun));
  const [lead, rest] = partition(sectionsOf(report, 'full'), ({ id }) => id === 'lead');
  const paragraphs = [
    ...(opening ?? [`# ${name} report${report.node ? ` for ${code(report.node)}` : ''}`]),
    prose(headline(report)),
    ...lead.flatMap(paragraphsOf),
    table(['Item', 'Value'], facts(report, name)),
    // The table has said where to look.
    ...rest.filter(({ id }) => id !== 'where').flatMap(paragraphsOf),
    ...timelineSection(timeline),
    ...ranking('Top functions by bytes in use', heap, 'inuse_space', formatBytes),
    ...ranking('Top functions by objects in use', heap, 'inuse_objects', formatCount),
    ...(heap ? [SAMPLED] : []),
    ...stacks(goroutines),
    'Written by kubelet-check.',
  ];
  return `${paragraphs.join('\n\n')}\n`;
}

/** What happened on one node since a time. */
export interface WriteUp {
  /** Of just now, or the last before the node left. */
  readonly latest: NodeReport;
  readonly leftAtMs: number | null;
  readonly sinceMs: number;
  readonly episodes: readonly Episode[];
  readonly incidents: readonly PlacedIncident[];
  readonly entries: readonly HistoryEntry[];
}

/** The report on the node at its worst, with all else that happened in its timeline. */
export function writeUpMarkdown(writeUp: WriteUp): string {
  const { latest, leftAtMs, sinceMs, episodes, incidents, entries } = writeUp;
  const { cluster, node } = latest;
  const entry = (atMs: number | null, event: string, text: string): HistoryEntry[] =>
    atMs === null
      ? []
      : [{ at: new Date(atMs).toISOString(), cluster, node, event, by: null, text }];
  const timeline = [
    ...entries,
    ...episodes.flatMap(({ sinceMs: fromMs, lastMs, report }) => {
      const text = `Seen until ${isoTime(lastMs)}. At its worst, ${headlineText(report)}.`;
      return entry(fromMs, 'trouble', text);
    }),
    ...incidents.flatMap((each) => entry(each.atMs, each.kind, incidentLine(each))),
    ...entry(leftAtMs, 'left', 'The node left the cluster.'),
  ];
  const deeds = entries.filter(({ event }) => DEEDS.has(event));
  const worst = worstOf(episodes)?.report;
  const now = leftAtMs === null ? `Now: ${headline(latest)}.` : 'The node has left the cluster.';
  const what = worst
    ? 'This is the node at its worst'
    : 'No trouble with its memory is on record. This is its last report';
  return reportMarkdown({ report: worst ?? latest, timeline: timeline.sort(byTime) }, [
    `# What happened on ${code(node)}`,
    prose(`This covers the time since ${isoTime(sinceMs)}. ${now}`),
    deeds.length === 0
      ? 'Nothing was restarted or snoozed through the bot.'
      : 'What was done through the bot:',
    ...deeds.map(({ at, text }) => `- ${at.slice(0, 19)}Z: ${prose(text)}`),
    `${what}, as of ${(worst ?? latest).observedAt}:`,
  ]);
}

function paragraphsOf({ title, table: rows, sentences }: Section): string[] {
  const texts = sentences.map((sentence) => prose(plainText(sentence)));
  if (title === undefined) return texts;
  const body = rows ? [codeBlock(rows), ...texts] : [texts.map((text) => `- ${text}`).join('\n')];
  return [`## ${prose(title)}`, ...body];
}

function shown<T>(value: T | null | undefined, format: (value: T) => string): string | null {
  return value === null || value === undefined ? null : format(value);
}

/** The evidence has the figures of growth and of the node's memory. */
function facts(report: NodeReport, componentName: string): string[][] {
  const kubelet = kubeletOf(report);
  const { verdict, severity, leak } = kubelet;
  const { memory, runtime, system } = report;
  const rows = {
    [isBystander(report) ? `${componentName}'s verdict` : 'Verdict']:
      severity === 'none' ? verdict : `${verdict}, severity ${severity}`,
    ...(leak ? leakFacts(leak) : {}),
    Cluster: report.cluster && code(report.cluster),
    [componentName]: shown(kubelet.version, code),
    Runtime: shown(runtime, ({ name, version }) => code(`${name} ${version ?? ''}`.trim())),
    OS: shown(system?.os, code),
    Kernel: shown(system?.kernel, code),
    Observed: kubelet.observedAt,
    Pods: shown(kubelet.pods, formatCount),
    RSS: shown(kubelet.rssBytes, formatBytes),
    'Node memory': shown(memory.capacityBytes, formatBytes),
  };
  return Object.entries(rows).flatMap(([name, value]) => (value ? [[name, value]] : []));
}

function leakFacts(leak: Leak): Record<string, string | null> {
  return {
    Leak: `${code(leak.id)}: ${prose(plainTitleOf(leak.symptom))}${leak.unproven ? ' (likely; no profile confirms it)' : ''}`,
    Cause: shown(leak.site, code),
    Leaked: shown(leak.bytes, formatBytes),
    'Upstream report': shown(leak.url, (url) => `<${encodeURI(url)}>`),
    'Fixed in': shown(leak.upgradeTo, code),
  };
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
  format: (value: number) => string,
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
