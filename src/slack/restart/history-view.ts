import type { AuditEntry } from '../../restart/audit.ts';
import { truncate } from '../../units.ts';
import {
  type Line,
  type Message,
  bold,
  code,
  footnote,
  message,
  notice,
  paragraph,
  person,
  time,
} from '../views/blocks.ts';

export const HISTORY_LENGTH = 10;

/** `entries` are oldest first, as the trail has them. */
export function historyView(entries: readonly AuditEntry[], withCluster: boolean): Message {
  if (entries.length === 0) return notice('The audit trail has nothing on that yet.');
  const lineOf = ({ at, cluster, node, event, by, text }: AuditEntry): Line => [
    time(Date.parse(at)),
    ' ',
    code(truncate(node && !withCluster ? node : [cluster, node].filter(Boolean).join('/'), 70)),
    bold(` ${event}`),
    ...(by ? [' (', person(by), ')'] : []),
    `: ${truncate(text.replaceAll('`', ''), 160)}`,
  ];
  const title = 'Restart history, newest first';
  return message(title, [
    paragraph([bold(title)], ...entries.slice(-HISTORY_LENGTH).toReversed().map(lineOf)),
    footnote('The command kubelet-check audit exports the whole trail.'),
  ]);
}
