import type { AuditEntry } from '../../model/audit-entry.ts';
import { truncate } from '../../model/units.ts';
import {
  type Line,
  type Message,
  bold,
  bullets,
  code,
  footnote,
  message,
  notice,
  paragraph,
  person,
  time,
} from './blocks.ts';

const SHOWN = 10;

/** `entries` are oldest first, as the trail has them. */
export function historyView(entries: readonly AuditEntry[], withCluster: boolean): Message {
  // What the bot did by itself, without touching a node, would bury what people did.
  const notable = entries.filter(
    ({ event, by }) => by !== null || !['requested', 'expired'].includes(event),
  );
  if (notable.length === 0) return notice('The audit trail has nothing on that yet.');
  const lineOf = ({ at, cluster, node, event, by, text }: AuditEntry): Line => [
    time(Date.parse(at)),
    ' ',
    ...(node
      ? [code(truncate(withCluster ? `${cluster}/${node}` : node, 70))]
      : [`in ${truncate(cluster, 70)}`]),
    bold(` ${event}`),
    ...(by ? [' (', person(by), ')'] : []),
    `: ${truncate(text.replaceAll('`', ''), 160)}`,
  ];
  const title = 'Restart history, newest first';
  return message(title, [
    paragraph([bold(title)]),
    bullets(notable.slice(-SHOWN).toReversed().map(lineOf)),
    footnote('The command kubelet-check audit exports the whole trail.'),
  ]);
}
