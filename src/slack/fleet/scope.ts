import type { Cluster } from '../../cluster/cluster.ts';
import { clusterNamed } from '../../cluster/resolve-node.ts';
import type { Conversation } from '../conversation.ts';
import { badCommand } from '../parse-command.ts';
import { type Line, type Message, message, paragraph } from '../views/blocks.ts';

const SELECTOR_FLAG = /(?:^|\s)(?:--selector|--?l)(?:[\s=]+|$)/i;

/** A selector can hold spaces, as in `zone in (a, b)`, so it takes the rest of the line. */
export function splitSelector(text: string): { words: string[]; selector: string | null } {
  const [before = '', ...selectors] = text.split(SELECTOR_FLAG).map((part) => part.trim());
  if (selectors.includes('')) {
    throw badCommand('`-l` needs a selector.', 'For example: `-l pool=batch,zone!=a`.');
  }
  return { words: before.split(/\s+/).filter(Boolean), selector: selectors.join(',') || null };
}

/** The cluster of that name, or with none all that the channel may see. */
export function clustersNamed({ clusters }: Conversation, name?: string): readonly Cluster[] {
  return name === undefined ? clusters : [clusterNamed(clusters, name)];
}

/** Where a cluster names no approvers, anyone who may see it may change what is said about it. */
export async function requireNamedApprovers(
  conversation: Conversation,
  clusters: readonly Cluster[],
): Promise<void> {
  const guarded = clusters.filter(({ config }) => config.RESTART_APPROVERS.length > 0);
  if (guarded.length > 0) await conversation.requireApprover([...new Set(guarded)]);
}

export function reply(fallback: string, ...lines: readonly (Line | null)[]): Message {
  return message(fallback, [paragraph(...lines)]);
}
