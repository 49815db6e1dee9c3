import { partition } from 'es-toolkit/array';
import { type HistoryEntry, byTime, isTimelineEvent } from '../../../core/node/timeline.ts';
import { truncate } from '../../../core/node/units.ts';
import {
  bold,
  bullets,
  code,
  footnote,
  type Line,
  type View,
  message,
  notice,
  paragraph,
  person,
  time,
} from '../../../platform/slack/views/blocks.ts';

/** Counted apart, so that a few restarts do not crowd out how the leak began. */
const SHOWN = { restarts: 10, timeline: 10 };

/** `entries` are oldest first, as the trail has them. */
export function historyView(entries: readonly HistoryEntry[], withCluster: boolean): View {
  // What the bot did by itself, without touching a node, would bury what people did.
  const notable = entries.filter(
    ({ event, by }) => by !== null || !['requested', 'expired'].includes(event),
  );
  if (notable.length === 0) return notice('The history has nothing on that yet.');
  const [ofTimeline, ofRestarts] = partition(notable, ({ event }) => isTimelineEvent(event));
  const shown = [...ofTimeline.slice(-SHOWN.timeline), ...ofRestarts.slice(-SHOWN.restarts)];
  const lineOf = ({ at, cluster, node, event, by, text }: HistoryEntry): Line => [
    time(Date.parse(at)),
    ' ',
    ...(node
      ? [code(truncate(withCluster ? `${cluster}/${node}` : node, 70))]
      : [`in ${truncate(cluster, 70)}`]),
    bold(` ${event}`),
    ...(by ? [' (', person(by), ')'] : []),
    `: ${truncate(text.replaceAll('`', ''), 160)}`,
  ];
  const title = 'History, newest first';
  return message(title, [
    paragraph([bold(title)]),
    bullets(shown.sort(byTime).reverse().map(lineOf)),
    footnote(
      "The report under a node's Details has its whole timeline. The command kubelet-check audit exports every restart.",
    ),
  ]);
}
