import type { AnyBlock, Button } from '@slack/types';
import type { Diagnosis } from '../../../core/node/diagnosis.ts';
import type { Evidence } from '../../../core/node/evidence.ts';
import type { Reading } from '../../../core/node/reading.ts';
import { kubeletOf, type NodeReport, othersOf } from '../../../core/node/report.ts';
import { keyOf } from '../../../core/node/target.ts';
import { formatBytes, formatPercent, plural, truncate } from '../../../core/node/units.ts';
import { type DiagnosisJson, wordDiagnosis } from '../../../core/words/diagnosis-json.ts';
import { evidenceNote } from '../../../core/words/evidence.ts';
import { nodeHeadline, placed, type Standing } from '../../../core/words/headline.ts';
import { describeForecast } from '../../../core/words/phrases.ts';
import { summaryParts } from '../../../core/words/summary.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  button,
  code,
  footnote,
  joined,
  type Line,
  link,
  message,
  paragraph,
  prose,
  time,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import { trendChart } from '../../../platform/slack/views/chart.ts';
import { accountBlocks, otherBlocks, problemLines } from './whole-node.ts';

/** What a restart adds to a message: the text above its buttons, and the buttons. */
export interface RestartPart {
  readonly blocks: readonly (AnyBlock | null)[];
  readonly buttons: readonly Button[];
}

export function summaryView(
  report: NodeReport,
  history: readonly Reading[],
  restart: RestartPart,
): View {
  const kubelet = kubeletOf(report);
  const worded = wordDiagnosis(report);
  const { advice, missing, verdict, nodeProblems, others } = worded;
  const hasMore = nodeProblems.length + others.length > 0;
  // A healthy kubelet's sentence and chart would draw the eye from what is wrong.
  const isBystander = hasMore && verdict === 'healthy';
  const key = keyOf(report.cluster, report.node);
  const why = mainEvidence(kubelet).map((evidence) => prose(evidenceNote(evidence, kubelet).text));
  return message(`${headline(report)}. ${gistOf(worded)}`, [
    paragraph(
      [bold(headline(report))],
      ...problemLines(report),
      isBystander || advice[0]?.code === 'previous-leak' ? null : summaryLine(report),
      explanationLine(kubelet),
      adviceLine(worded),
    ),
    ...otherBlocks(report),
    ...(verdict === 'leak' && !hasMore ? [] : accountBlocks(report)),
    paragraph(rssLine(report), growthLine(report), nodeLine(report), usersLine(report)),
    verdict === 'unknown' || isBystander ? null : trendChart(history),
    paragraph(why.length > 0 ? [bold('Why: '), ...joined(why, ' ')] : null),
    ...restart.blocks,
    actions([
      ...restart.buttons,
      button('Check again', ACTIONS.check, key),
      button('Details', ACTIONS.details, key),
    ]),
    footnote([whereLine(report), ...missing.slice(0, 1).map(({ text }) => text)].join('\n')),
  ]);
}

/** Where only another component is unwell, its own advice is the one to follow. */
function adviceLine({
  advice: [first],
  verdict,
  nodeProblems,
  others,
  previousLeak,
}: DiagnosisJson): Line | null {
  const isElsewhere =
    verdict === 'healthy' && !previousLeak && nodeProblems.length === 0 && others.length > 0;
  return first && !isElsewhere ? prose(first.text) : null;
}

/** The sentence that goes with the headline in a notification. */
function gistOf({ verdict, summary, nodeProblems, others, advice }: DiagnosisJson): string {
  const note =
    nodeProblems[0] ??
    others[0]?.evidence[0] ??
    advice.find(({ code }) => code === 'previous-leak');
  return verdict === 'leak' || !note ? summary : note.text;
}

/** Why the chart of a healthy kubelet climbs. */
function explanationLine(kubelet: Diagnosis): Line | null {
  const growth = kubelet.evidence.find(({ kind }) => kind === 'grew-with-pods');
  return growth ? prose(evidenceNote(growth, kubelet).text) : null;
}

/** The plain figures are in the message already, and a healthy verdict needs no reasons. */
function mainEvidence({ verdict, evidence }: Diagnosis): Evidence[] {
  if (verdict === 'healthy') return [];
  if (verdict === 'unknown') return evidence.filter(({ kind }) => kind === 'last-leak');
  return evidence.slice(0, 2).filter(({ kind }) => kind !== 'measured');
}

export function departedView(report: NodeReport, leftAtMs: number): View {
  const title = `${report.node} has left the cluster`;
  return message(title, [
    paragraph(
      [bold(title), ' (', time(leftAtMs), '). Its last verdict:'],
      [headline(report)],
      summaryLine(report),
    ),
    paragraph(rssLine(report), growthLine(report)),
    footnote(whereLine(report)),
  ]);
}

export const STANDING_MARKS: Readonly<Record<Standing, string>> = {
  critical: '🚨',
  high: '🔴',
  low: '🟠',
  suspect: '🟡',
  troubled: '⚠️',
  unknown: '❓',
  well: '🟢',
};

/** The words carry the verdict; the emoji only repeats it. */
export function headline(report: NodeReport): string {
  const { standing, text } = nodeHeadline(report);
  return `${STANDING_MARKS[standing]} ${placed(report, text)}`;
}

/** The summary, with its mention of the upstream report as a link. */
export function summaryLine(report: NodeReport): Line {
  const { summary, verdict } = kubeletOf(report);
  const { before, reference, after } = summaryParts(summary, verdict);
  if (!reference) return prose(before);
  const cited = reference.url ? link(reference.url, reference.text) : reference.text;
  return [...prose(before), cited, after];
}

function whereLine(report: NodeReport): string {
  const { component, version, pods, verdict, severity } = kubeletOf(report);
  return [
    report.cluster,
    version && `${component.noun} ${truncate(version, 60)}`,
    pods === null ? null : plural(pods, 'pod'),
    verdict === 'leak' ? `severity ${severity}` : null,
  ]
    .filter(Boolean)
    .join(' · ');
}

function rssLine(report: NodeReport): Line | null {
  const { rssBytes, peerRssBytes } = kubeletOf(report);
  const { capacityBytes } = report.memory;
  if (rssBytes === null) return null;
  const share = capacityBytes ? `, ${formatPercent(rssBytes / capacityBytes)} of the node` : '';
  const peers = peerRssBytes === null ? '' : `; its peers use ${formatBytes(peerRssBytes)}`;
  return [
    bold(othersOf(report).length + report.problems.length > 0 ? "The kubelet's RSS: " : 'RSS: '),
    formatBytes(rssBytes) + share + peers,
  ];
}

function growthLine(report: NodeReport): Line | null {
  const { growth, forecast, verdict } = kubeletOf(report);
  if (!growth || verdict === 'healthy') return null;
  const rate = `${formatBytes(growth.bytesPerDay)} a day${growth.of === 'leak' ? ' of leaked heap' : ''}`;
  return [
    bold('Growth: '),
    rate + (forecast ? `; pod evictions ${describeForecast(forecast)}` : ''),
  ];
}

function nodeLine({ memory: { availableBytes, capacityBytes, pressure } }: NodeReport): Line {
  const total = capacityBytes === null ? '' : ` of ${formatBytes(capacityBytes)}`;
  const available =
    availableBytes === null
      ? 'available memory not known'
      : `${formatBytes(availableBytes)}${total} available`;
  const calm = pressure === null ? 'pressure not reported' : 'no memory pressure';
  return [bold('Node: '), `${available}, `, pressure ? bold('under memory pressure') : calm];
}

/** People ask during an eviction page. If it is not the kubelet, they need to know what it is. */
function usersLine(report: NodeReport): Line | null {
  const { verdict, severity } = kubeletOf(report);
  const isToBlame = verdict === 'leak' && (severity !== 'low' || !report.memory.pressure);
  if (isToBlame || report.memory.topUsers.length === 0) return null;
  const users = report.memory.topUsers
    .slice(0, 3)
    .map(({ name, bytes }): Line => [code(truncate(name, 100)), ` ${formatBytes(bytes)}`]);
  return [bold('Largest users: '), ...joined(users, ' · ')];
}
