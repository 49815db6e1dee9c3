import type { PodFate } from '../../../core/node/pod-fate.ts';
import { groupBy } from '../../../core/node/group-by.ts';
import type { Reading } from '../../../core/node/reading.ts';
import { isWell, type NodeBrief, type NodeReport } from '../../../core/node/report.ts';
import { formatCount, plural, someOf, truncate } from '../../../core/node/units.ts';
import { urgencyOf } from '../../../core/node/worst-first.ts';
import { podFateText } from '../../../core/words/pod-fate.ts';
import { aboutNodes } from '../../../platform/slack/thread-subject.ts';
import {
  bold,
  type Line,
  listOf,
  message,
  paragraph,
  prose,
  reply,
  type View,
  withLead,
} from '../../../platform/slack/views/blocks.ts';
import { urgent } from '../../../platform/slack/views/notifying.ts';
import {
  type Departed,
  departedView,
  nodeName,
  rollCallView,
  summaryView,
} from '../../nodes/index.ts';
import { type Offer, offerPart } from '../../restarts/index.ts';
import { nodesOfAlerts, type ReceivedAlert } from '../rules/webhook-inbox.ts';

const MAX_ALERT_NAMES = 3;
const NAMESAKE =
  'Not every cluster answered, and the alert may mean a node of this name in another.';

/** What the bot has to say of some alerts that a webhook brought, all of one cluster. */
export type WebhookNews = {
  readonly cluster: string;
  readonly nowMs: number;
  readonly alerts: readonly ReceivedAlert[];
} & (
  | {
      readonly kind: 'node';
      readonly report: NodeReport;
      readonly readings: readonly Reading[];
      readonly offer: Offer | null;
      readonly pods: readonly PodFate[];
    }
  | {
      /** `more` follows an earlier summary. */
      readonly kind: 'storm' | 'more';
      /** The few nodes that were checked for it. */
      readonly checked: readonly NodeReport[];
      /** The others, as far as sweeps know them. */
      readonly known: readonly NodeBrief[];
    }
  | { readonly kind: 'node-gone'; readonly departed: Departed | null }
  | { readonly kind: 'resolved' }
);

export function webhookNewsView(news: WebhookNews): View {
  const view = urgent(urgencyOf(briefsIn(news), news.nowMs), viewOf(news));
  if (news.kind === 'resolved') return view;
  return { ...view, about: aboutNodes(news.cluster, nodesOfAlerts(news.alerts)) };
}

/** The node that it tells of, or those of a storm that are not well. */
export function briefsIn(news: WebhookNews): NodeBrief[] {
  if (news.kind === 'node') return [news.report];
  return 'checked' in news ? [...news.checked, ...news.known].filter((each) => !isWell(each)) : [];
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
      if (news.departed) return withLead(firingLines(alerts), departedView(news.departed));
      const title = `${nodesOfAlerts(alerts).join()} has left ${cluster} since its alert fired`;
      return reply(title, [bold(title)], ...firingLines(alerts));
    }
    case 'storm':
    case 'more':
      return stormView(news);
    case 'resolved': {
      const [names, nodes] = [namesOf(alerts), nodesOfAlerts(alerts)];
      // No tick: an alert that has ended does not show that the node is well.
      const line = [bold('Resolved: '), names, ' on ', ...listOf(nodes, 3, nodeName), '.'];
      return reply(`Resolved: ${names} on ${someOf(nodes)}`, line);
    }
  }
}

/** The webhook's URL names this cluster, and the alerts' labels name others. */
export function disagreementView(cluster: string, alerts: readonly ReceivedAlert[]): View {
  const title = 'An alert and its webhook disagree on the cluster, so no node was checked';
  const labels = new Set(alerts.map((alert) => truncate(alert.cluster.label ?? '', 60)));
  return reply(
    title,
    [bold(title)],
    [
      `🔔 ${namesOf(alerts)} came labelled ${someOf([...labels])}, `,
      ...prose(`to a URL with \`?cluster=${cluster}\`.`),
    ],
    prose(
      `If that is another name for ${cluster}, add it to the cluster's \`ALERT_CLUSTER_NAMES\`. If not, take \`?cluster=\` off the URL. This is said once a day.`,
    ),
  );
}

function stormView(news: WebhookNews & { kind: 'storm' | 'more' }): View {
  const { alerts, cluster, kind, checked, known } = news;
  const nodes = nodesOfAlerts(alerts).length;
  const title = `🔔 ${kind === 'more' ? 'More alerts' : 'Alerts'} on ${plural(nodes, 'node')} in ${cluster}`;
  const counts = [...groupBy(alerts, ({ name }) => name)]
    .map(([name, same]) => ({ name, nodes: nodesOfAlerts(same).length }))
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
