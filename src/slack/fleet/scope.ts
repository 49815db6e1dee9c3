import type { Cluster } from '../../cluster/cluster.ts';
import { ProblemError } from '../../problem.ts';
import { truncate } from '../../units.ts';
import type { Conversation } from '../conversation.ts';
import { type Line, type Message, message, paragraph } from '../views/blocks.ts';

const SELECTOR_FLAG = /(?:^|\s)(?:--selector|--?l)(?:[\s=]+|$)/i;

/** A selector can hold spaces, as in `zone in (a, b)`, so it takes the rest of the line. */
export function splitSelector(text: string): { words: string[]; selector: string | null } {
  const [before = '', ...selectors] = text.split(SELECTOR_FLAG).map((part) => part.trim());
  if (selectors.includes('')) {
    throw badInput('`-l` needs a selector.', 'For example: `-l pool=batch,zone!=a`.');
  }
  return { words: before.split(/\s+/).filter(Boolean), selector: selectors.join(',') || null };
}

export function findCluster(clusters: readonly Cluster[], name: string): Cluster | undefined {
  return (
    clusters.find((cluster) => cluster.name === name) ??
    clusters.find((cluster) => cluster.name.toLowerCase() === name.toLowerCase())
  );
}

/** The cluster of that name, or with none all that the channel may see. Never empty. */
export function clustersNamed({ clusters }: Conversation, name?: string): readonly Cluster[] {
  if (clusters.length === 0) {
    throw new ProblemError({
      code: 'channel-unbound',
      cause: 'This channel is bound to no cluster.',
      next: 'Ask in a channel that is, or add this one under `channels` in `CONFIG_FILE`.',
    });
  }
  if (name === undefined) return clusters;
  const cluster = findCluster(clusters, name);
  if (cluster) return [cluster];
  throw new ProblemError({
    code: 'no-such-cluster',
    cause: `This channel has no cluster named \`${truncate(name, 100)}\`.`,
    next: `It has ${clusters.map((each) => `\`${each.name}\``).join(', ')}.`,
  });
}

/** Where a cluster names no approvers, anyone who may see it may change what is said about it. */
export async function requireNamedApprovers(
  conversation: Conversation,
  clusters: readonly Cluster[],
): Promise<void> {
  const guarded = clusters.filter(({ config }) => config.RESTART_APPROVERS.length > 0);
  if (guarded.length > 0) await conversation.requireApprover([...new Set(guarded)]);
}

export function badInput(cause: string, next: string): ProblemError {
  return new ProblemError({ code: 'bad-command', cause, next });
}

export function reply(fallback: string, ...lines: readonly (Line | null)[]): Message {
  return message(fallback, [paragraph(...lines)]);
}
