import { isGroupId } from '../../access/actor.ts';
import { formatCount, formatDuration, MINUTE_MS } from '../../../core/node/units.ts';
import type { Urgency } from '../../../core/node/worst-first.ts';
import { capitalised } from '../../../core/words/phrases.ts';
import { joined, type View, message, paragraph, person, type Span } from './blocks.ts';

/**
 * The message, with a line that notifies these users and user groups. In the notification they come
 * last, since a phone shows only its start.
 */
export function notifying(ids: readonly string[], view: View): View {
  const mentions = ids.map((id) => [mention(id)]);
  const line = paragraph(joined(mentions, ' '));
  if (!line) return view;
  const tags = ids.map((id) => (isGroupId(id) ? `<!subteam^${id}>` : `<@${id}>`));
  return { ...view, text: [view.text, ...tags].join(' '), blocks: [...view.blocks, line] };
}

/** With the longest severity, count and time, the start of a notification has 80 characters. */
const MAX_NODE_LENGTH = 36;

/** The message, with a notification that starts "Critical · node-1 +40 · evictions in 2 hours". */
export function urgent(urgency: Urgency | null, view: View): View {
  if (urgency === null || urgency.severity === 'none') return view;
  const { severity, node, more, leftMs } = urgency;
  const nodes = shortName(node) + (more > 0 ? ` +${formatCount(more)}` : '');
  const start = message([capitalised(severity), nodes, timeLeft(leftMs)].join(' · '), []);
  return { ...view, text: `${start.text}. ${view.text}` };
}

function timeLeft(leftMs: number | null): string {
  if (leftMs === null) return 'no eviction forecast';
  return leftMs < MINUTE_MS ? 'evictions now' : `evictions in ${formatDuration(leftMs)}`;
}

/** The domain goes first, and then the middle, since names differ at one end or the other. */
export function shortName(node: string): string {
  if (node.length <= MAX_NODE_LENGTH) return node;
  const [host = node] = node.split('.');
  const half = MAX_NODE_LENGTH / 2;
  return host.length <= MAX_NODE_LENGTH ? host : `${host.slice(0, half - 1)}…${host.slice(-half)}`;
}

function mention(id: string): Span {
  return isGroupId(id) ? { type: 'usergroup', usergroup_id: id } : person(id);
}
