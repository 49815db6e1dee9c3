import * as z from 'zod';
import { badCommand, type ProblemError } from '../../core/node/problem.ts';
import { someOf } from '../../core/node/units.ts';
import type { Written } from '../store/kind.ts';

export const StoredThreadSubject = z.object({
  cluster: z.string(),
  /** Worst first. */
  nodes: z.array(z.string()),
  /** In the thread of an alert: the cause that its nodes share, and the name that snoozes it. */
  cause: z.object({ id: z.string(), snoozeName: z.string() }).nullable(),
  /** Every `CLUSTER/NODE` that has come up in the thread, whether or not it is about that node. */
  mentioned: z.array(z.string()),
});

/** What a thread is about, so that a command typed in it needs no name. */
export type ThreadSubject = Written<z.infer<typeof StoredThreadSubject>>;

/** As many as one command checks. */
const MAX_THREAD_NODES = 20;

export function aboutNodes(cluster: string, nodes: readonly string[]): ThreadSubject {
  const mentioned = nodes.slice(0, MAX_THREAD_NODES).map((node) => `${cluster}/${node}`);
  return { cluster, nodes, cause: null, mentioned };
}

/** The subject of a message that shows these nodes, of any clusters. */
export function aboutAll(
  shown: readonly { readonly cluster: string | null; readonly node: string | null }[],
): ThreadSubject | undefined {
  const each = shown.flatMap(({ cluster, node }) =>
    cluster && node ? aboutNodes(cluster, [node]) : [],
  );
  return each.length > 0 ? each.reduce(withSubject) : undefined;
}

/** The subject once a message about `added` has joined the thread. */
export function withSubject(known: ThreadSubject | null, added: ThreadSubject): ThreadSubject {
  const mentioned = [...new Set([...(known?.mentioned ?? []), ...added.mentioned])];
  return { ...topicOf(known, added), mentioned: mentioned.slice(0, MAX_THREAD_NODES) };
}

/** An alert's thread stays the alert's. Any other is about every node that came up in it. */
function topicOf(known: ThreadSubject | null, added: ThreadSubject): ThreadSubject {
  if (known?.cause && !added.cause) return known;
  if (known && known.cluster !== added.cluster) return aboutNodes(known.cluster, []);
  if (known?.nodes.length === 0) return known;
  const earlier = added.cause ? [] : (known?.nodes ?? []);
  const nodes = [...new Set([...earlier, ...added.nodes])].slice(0, MAX_THREAD_NODES);
  return { ...added, nodes };
}

/** For a command that needs one node, and names none. */
export function severalNodes({ cluster, mentioned }: ThreadSubject): ProblemError {
  const prefix = `${cluster}/`;
  const nodes = mentioned.map((name) =>
    name.startsWith(prefix) ? name.slice(prefix.length) : name,
  );
  return badCommand(
    'This thread is about several nodes, so nothing was done.',
    `Name one: ${someOf(nodes.map((node) => `\`${node}\``))}.`,
  );
}

/** As `CLUSTER/NODE`. Throws if the thread is about several. */
export function onlyNodeOf(thread: ThreadSubject): string {
  if (thread.nodes.length > 1) throw severalNodes(thread);
  return nodePathsOf(thread).join();
}

/** Each as `CLUSTER/NODE`. */
export function nodePathsOf({ cluster, nodes }: ThreadSubject): string[] {
  return nodes.map((node) => `${cluster}/${node}`);
}
