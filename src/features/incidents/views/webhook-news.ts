import { groupBy } from '../../../core/node/group-by.ts';
import { isWell, type NodeBrief } from '../../../core/node/report.ts';
import { formatCount, plural, someOf, truncate } from '../../../core/node/units.ts';
import { urgencyOf } from '../../../core/node/worst-first.ts';
import { podFateText } from '../../../core/words/pod-fate.ts';
import { aboutNodes } from '../../../platform/slack/thread-subject.ts';
import {
  bold,
  footnote,
  type Line,
  listOf,
  message,
  paragraph,
  prose,
  type View,
  withLead,
} from '../../../platform/slack/views/blocks.ts';
import { urgent } from '../../../platform/slack/views/notifying.ts';
import { nodeName, rollCallView, summaryView } from '../../nodes/index.ts';
import { offerPart } from '../../restarts/index.ts';
import type { ReceivedAlert } from '../rules/webhook-inbox.ts';
import type { WebhookNews } from '../webhooks/webhook-news.ts';
import { MAY_REPEAT } from './alert.ts';

const MAX_ALERT_NAMES = 3;
const NAMESAKE =
  'Not every cluster answered, and the alert may mean a node of this name in another.';

export function webhookNewsView(news: WebhookNews, mayRepeat: boolean): View {
  const view = urgent(urgencyOf(statusesIn(news), news.nowMs), viewOf(news));
  const repeat = mayRepeat ? footnote(MAY_REPEAT) : null;
  const about =
    news.kind === 'resolved' || news.kind === 'clusters-disagree'
      ? undefined
      : aboutNodes(news.cluster, nodesOf(news.alerts));
  return { ...view, blocks: repeat ? [...view.blocks, repeat] : view.blocks, about };
}

function statusesIn(news: WebhookNews): NodeBrief[] {
  if (news.kind === 'node') return [news.report];
  if (news.kind !== 'storm') return [];
  return [...news.checked, ...news.known].filter((status) => !isWell(status));
}

function viewOf(news: WebhookNews): View {
  const { alerts, cluster } = news;
  switch (news.kind) {
    case 'node':
      return withLead(
        [
          ...firingLines(alerts),
          ...news.pods.map((pod) => prose(podFateText(pod, news.nowMs))),
          alerts.every(({ place }) => place?.isCertain) ? [] : [NAMESAKE],
        ],
        summaryView(news.report, news.readings, offerPart(news.offer)),
      );
    case 'node-gone': {
      const title = `${nodesOf(alerts).join()} has left ${cluster} since its alert fired`;
      return message(title, [paragraph([bold(title)], ...firingLines(alerts))]);
    }
    case 'clusters-disagree':
      return disagreementView(news);
    case 'storm':
      return stormView(news);
    case 'resolved':
      // No tick: an alert that has ended does not show that the node is well.
      return message(`Resolved: ${namesOf(alerts)} on ${someOf(nodesOf(alerts))}`, [
        paragraph([
          bold('Resolved: '),
          namesOf(alerts),
          ' on ',
          ...listOf(nodesOf(alerts), 3, nodeName),
          '.',
        ]),
      ]);
  }
}

function disagreementView({ alerts, cluster }: WebhookNews): View {
  const title = 'An alert and its webhook disagree on the cluster, so no node was checked';
  const labels = new Set(alerts.map((alert) => truncate(alert.cluster.label ?? '', 60)));
  return message(title, [
    paragraph(
      [bold(title)],
      [
        `🔔 ${namesOf(alerts)} came labelled ${someOf([...labels])}, `,
        ...prose(`to a URL with \`?cluster=${cluster}\`.`),
      ],
      prose(
        `If that is another name for ${cluster}, add it to the cluster's \`ALERT_CLUSTER_NAMES\`. If not, take \`?cluster=\` off the URL. This is said once a day.`,
      ),
    ),
  ]);
}

function stormView({
  alerts,
  cluster,
  isMore,
  checked,
  known,
}: WebhookNews & { kind: 'storm' }): View {
  const nodes = nodesOf(alerts).length;
  const title = `🔔 ${isMore ? 'More alerts' : 'Alerts'} on ${plural(nodes, 'node')} in ${cluster}`;
  const counts = [...groupBy(alerts, ({ name }) => name)]
    .map(([name, same]) => ({ name, nodes: nodesOf(same).length }))
    .sort((a, b) => b.nodes - a.nodes);
  const rest = nodes - checked.length;
  const well = known.filter(isWell).length;
  const others =
    known.length === 0
      ? `No sweep has judged the other ${formatCount(rest)}.`
      : `Of the other ${formatCount(rest)}, the last sweep found ${formatCount(known.length - well)} not well and ${formatCount(well)} well.`;
  return message(`${title}: ${namesOf(alerts)}`, [
    paragraph(
      [bold(title)],
      listOf(counts, 5, (each) => [`${each.name} on ${formatCount(each.nodes)}`]),
    ),
    ...(checked.length > 0 ? rollCallView(checked).blocks : []),
    rest > 0
      ? paragraph(prose(`${others} \`/kubelet-check all ${cluster}\` shows them now.`))
      : null,
  ]);
}

/** An alert's own words are never `prose`, whose backticks would style them. */
function firingLines(alerts: readonly ReceivedAlert[]): Line[] {
  const byName = [...groupBy(alerts, ({ name }) => name).values()];
  const lines = byName.slice(0, MAX_ALERT_NAMES).map(([{ name, summary }]): Line => {
    return ['🔔 ', bold(name), summary === null ? ' fired.' : ` fired: ${summary}`];
  });
  const more = byName.length - lines.length;
  return more > 0 ? [...lines, [`So did ${plural(more, 'other alert')}.`]] : lines;
}

function namesOf(alerts: readonly ReceivedAlert[]): string {
  return someOf([...new Set(alerts.map(({ name }) => truncate(name, 60)))], MAX_ALERT_NAMES);
}

function nodesOf(alerts: readonly ReceivedAlert[]): string[] {
  return [...new Set(alerts.flatMap(({ place }) => place?.node ?? []))];
}
