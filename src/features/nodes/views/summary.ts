import type { AnyBlock, Button } from '@slack/types';
import type { Diagnosis, DiagnosisJson } from '../../../core/node/diagnosis.ts';
import type { Evidence } from '../../../core/node/evidence.ts';
import type { Reading } from '../../../core/node/reading.ts';
import { keyOf } from '../../../core/node/target.ts';
import { formatBytes, formatPercent, plural, truncate } from '../../../core/node/units.ts';
import { wordDiagnosis } from '../../../core/words/diagnosis-json.ts';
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
  type View,
  message,
  paragraph,
  prose,
  time,
} from '../../../platform/slack/views/blocks.ts';
import { trendChart } from '../../../platform/slack/views/chart.ts';
import { accountBlocks, otherBlocks, problemLines } from './whole-node.ts';

/** What a restart adds to a message: the text above its buttons, and the buttons. */
export interface RestartPart {
  readonly blocks: readonly (AnyBlock | null)[];
  readonly buttons: readonly Button[];
}

export function summaryView(
  diagnosis: Diagnosis,
  history: readonly Reading[],
  restart: RestartPart,
): View {
  const worded = wordDiagnosis(diagnosis);
  const { advice, missing, verdict, nodeProblems, others } = worded;
  const hasMore = nodeProblems.length + others.length > 0;
  // A healthy kubelet's sentence and chart would draw the eye from what is wrong.
  const isBystander = hasMore && verdict === 'healthy';
  const key = keyOf(diagnosis.cluster ?? '', diagnosis.node ?? '');
  const why = mainEvidence(diagnosis).map((evidence) =>
    prose(evidenceNote(evidence, diagnosis).text),
  );
  return message(`${headline(diagnosis)}. ${gistOf(worded)}`, [
    paragraph(
      [bold(headline(diagnosis))],
      ...problemLines(diagnosis),
      isBystander || advice[0]?.code === 'previous-leak' ? null : summaryLine(diagnosis),
      explanationLine(diagnosis),
      adviceLine(worded),
    ),
    ...otherBlocks(diagnosis),
    ...(verdict === 'leak' && !hasMore ? [] : accountBlocks(diagnosis)),
    paragraph(rssLine(diagnosis), growthLine(diagnosis), nodeLine(diagnosis), usersLine(diagnosis)),
    verdict === 'unknown' || isBystander ? null : trendChart(history),
    paragraph(why.length > 0 ? [bold('Why: '), ...joined(why, ' ')] : null),
    ...restart.blocks,
    actions([
      ...restart.buttons,
      button('Check again', ACTIONS.check, key),
      button('Details', ACTIONS.details, key),
    ]),
    footnote([whereLine(diagnosis), ...missing.slice(0, 1).map(({ text }) => text)].join('\n')),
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
function explanationLine(diagnosis: Diagnosis): Line | null {
  const growth = diagnosis.evidence.find(({ kind }) => kind === 'grew-with-pods');
  return growth ? prose(evidenceNote(growth, diagnosis).text) : null;
}

/** The plain figures are in the message already, and a healthy verdict needs no reasons. */
function mainEvidence({ verdict, evidence }: Diagnosis): Evidence[] {
  if (verdict === 'healthy') return [];
  if (verdict === 'unknown') return evidence.filter(({ kind }) => kind === 'last-leak');
  return evidence.slice(0, 2).filter(({ kind }) => kind !== 'measured');
}

export function departedView(diagnosis: Diagnosis, leftAtMs: number): View {
  const title = `${diagnosis.node} has left the cluster`;
  return message(title, [
    paragraph(
      [bold(title), ' (', time(leftAtMs), '). Its last verdict:'],
      [headline(diagnosis)],
      summaryLine(diagnosis),
    ),
    paragraph(rssLine(diagnosis), growthLine(diagnosis)),
    footnote(whereLine(diagnosis)),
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
export function headline(diagnosis: Diagnosis): string {
  const { standing, text } = nodeHeadline(diagnosis);
  return `${STANDING_MARKS[standing]} ${placed(diagnosis, text)}`;
}

/** The summary, with its mention of the upstream report as a link. */
export function summaryLine({ summary, verdict }: Diagnosis): Line {
  const { before, reference, after } = summaryParts(summary, verdict);
  if (!reference) return prose(before);
  const cited = reference.url ? link(reference.url, reference.text) : reference.text;
  return [...prose(before), cited, after];
}

function whereLine({ cluster, component, version, pods, verdict, severity }: Diagnosis): string {
  return [
    cluster,
    version && `${component.noun} ${truncate(version, 60)}`,
    pods === null ? null : plural(pods, 'pod'),
    verdict === 'leak' ? `severity ${severity}` : null,
  ]
    .filter(Boolean)
    .join(' · ');
}

function rssLine({
  rssBytes,
  nodeMemory: { capacityBytes },
  peerRssBytes,
  others,
  nodeProblems,
}: Diagnosis): Line | null {
  if (rssBytes === null) return null;
  const share = capacityBytes ? `, ${formatPercent(rssBytes / capacityBytes)} of the node` : '';
  const peers = peerRssBytes === null ? '' : `; its peers use ${formatBytes(peerRssBytes)}`;
  return [
    bold(others.length + nodeProblems.length > 0 ? "The kubelet's RSS: " : 'RSS: '),
    formatBytes(rssBytes) + share + peers,
  ];
}

function growthLine({ growth, forecast, verdict }: Diagnosis): Line | null {
  if (!growth || verdict === 'healthy') return null;
  const rate = `${formatBytes(growth.bytesPerDay)} a day${growth.of === 'leak' ? ' of leaked heap' : ''}`;
  return [
    bold('Growth: '),
    rate + (forecast ? `; pod evictions ${describeForecast(forecast)}` : ''),
  ];
}

function nodeLine({ nodeMemory: { availableBytes, capacityBytes, pressure } }: Diagnosis): Line {
  const total = capacityBytes === null ? '' : ` of ${formatBytes(capacityBytes)}`;
  const available =
    availableBytes === null
      ? 'available memory not known'
      : `${formatBytes(availableBytes)}${total} available`;
  const calm = pressure === null ? 'pressure not reported' : 'no memory pressure';
  return [bold('Node: '), `${available}, `, pressure ? bold('under memory pressure') : calm];
}

/** People ask during an eviction page. If it is not the kubelet, they need to know what it is. */
function usersLine({ verdict, severity, nodeMemory }: Diagnosis): Line | null {
  const isToBlame = verdict === 'leak' && (severity !== 'low' || !nodeMemory.pressure);
  if (isToBlame || nodeMemory.topUsers.length === 0) return null;
  const users = nodeMemory.topUsers
    .slice(0, 3)
    .map(({ name, bytes }): Line => [code(truncate(name, 100)), ` ${formatBytes(bytes)}`]);
  return [bold('Largest users: '), ...joined(users, ' · ')];
}
