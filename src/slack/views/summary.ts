import type { AnyBlock, Button } from '@slack/types';
import type { Reading } from '../../cluster/reading.ts';
import { keyOf } from '../../cluster/resolve-node.ts';
import type { Diagnosis } from '../../diagnosis/diagnosis.ts';
import { describeForecast } from '../../diagnosis/wording.ts';
import { formatBytes, formatPercent, plural, truncate } from '../../units.ts';
import { ACTIONS } from '../action-ids.ts';
import {
  type Line,
  type Message,
  actions,
  bold,
  button,
  code,
  footnote,
  joined,
  link,
  message,
  paragraph,
  prose,
  time,
} from './blocks.ts';
import { trendChart } from './chart.ts';

/** What a restart adds to a message: the text above its buttons, and the buttons. */
export interface RestartPart {
  readonly blocks: readonly (AnyBlock | null)[];
  readonly buttons: readonly Button[];
}

export const NO_RESTART: RestartPart = { blocks: [], buttons: [] };

export function summaryView(
  diagnosis: Diagnosis,
  history: readonly Reading[],
  restart: RestartPart,
): Message {
  const { summary, advice, evidence, missing, leak, verdict } = diagnosis;
  const key = keyOf(diagnosis.cluster ?? '', diagnosis.node ?? '');
  // The plain figures are in the message already.
  const why = evidence
    .slice(0, verdict === 'leak' || verdict === 'suspect' ? 2 : 0)
    .filter((note) => note.code !== 'measured')
    .map(({ text }) => prose(text));
  return message(`${headline(diagnosis)}. ${summary}`, [
    paragraph(
      [bold(headline(diagnosis))],
      linked(summary, leak?.url),
      advice[0] ? prose(advice[0].text) : null,
    ),
    paragraph(rssLine(diagnosis), growthLine(diagnosis), nodeLine(diagnosis), usersLine(diagnosis)),
    verdict === 'unknown' ? null : trendChart(history),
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

export function departedView(diagnosis: Diagnosis, leftAtMs: number): Message {
  const title = `${diagnosis.node} has left the cluster`;
  return message(title, [
    paragraph(
      [bold(title), ' (', time(leftAtMs), '). Its last verdict:'],
      [headline(diagnosis)],
      prose(diagnosis.summary),
    ),
    paragraph(rssLine(diagnosis), growthLine(diagnosis)),
    footnote(whereLine(diagnosis)),
  ]);
}

/** The words carry the verdict; the emoji only repeats it. */
export function headline({ node, verdict, severity, nodeMemory }: Diagnosis): string {
  switch (verdict) {
    case 'leak':
      return severity === 'critical'
        ? `🚨 ${node}: the kubelet is leaking memory, and it is critical`
        : `${severity === 'high' ? '🔴' : '🟠'} ${node}: the kubelet is leaking memory`;
    case 'suspect':
      return `🟡 ${node}: the kubelet may be leaking`;
    case 'healthy':
      return nodeMemory.pressure
        ? `⚠️ ${node}: the kubelet is healthy, but the node is short of memory`
        : `🟢 ${node}: the kubelet is healthy`;
    case 'unknown':
      return `❓ ${node}: the kubelet could not be measured`;
  }
}

/** Makes the summary's mention of the upstream report, such as kubernetes#139823, the link to it. */
function linked(summary: string, url?: string | null): Line {
  if (!url) return prose(summary);
  const [, before, report, after = ''] =
    /^(.{0,300}?)([\w.-]{1,50}#\d{1,9})(.{0,300})$/s.exec(summary) ?? [];
  if (before === undefined || !report)
    return [...prose(summary), ' ', link(url, 'Upstream report')];
  return [...prose(before), link(url, report), ...prose(after)];
}

function whereLine({ cluster, kubeletVersion, pods, verdict, severity }: Diagnosis): string {
  return [
    cluster,
    kubeletVersion && `kubelet ${truncate(kubeletVersion, 60)}`,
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
}: Diagnosis): Line | null {
  if (rssBytes === null) return null;
  const share = capacityBytes ? `, ${formatPercent(rssBytes / capacityBytes)} of the node` : '';
  const peers = peerRssBytes === null ? '' : `; its peers use ${formatBytes(peerRssBytes)}`;
  return [bold('RSS: '), formatBytes(rssBytes) + share + peers];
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
