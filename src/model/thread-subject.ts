/** What a thread is about, so that a command typed in it needs no name. */
export interface ThreadSubject {
  readonly cluster: string;
  /** Worst first. */
  readonly nodes: readonly string[];
  /** In the thread of an alert: the cause that its nodes share, and the name that snoozes it. */
  readonly cause: { readonly id: string; readonly snoozeName: string } | null;
}

/** As many as one command checks. */
export const MAX_THREAD_NODES = 20;

export function aboutNodes(cluster: string, nodes: readonly string[]): ThreadSubject {
  return { cluster, nodes, cause: null };
}

/**
 * The subject once a message about `added` has joined the thread. An alert's thread stays the
 * alert's. Any other is about every node that came up in it, so that `restart` never picks one.
 */
export function withSubject(known: ThreadSubject | null, added: ThreadSubject): ThreadSubject {
  if (known?.cause && !added.cause) return known;
  if (known && known.cluster !== added.cluster) return aboutNodes(known.cluster, []);
  if (known?.nodes.length === 0) return known;
  const earlier = added.cause ? [] : (known?.nodes ?? []);
  const nodes = [...new Set([...earlier, ...added.nodes])].slice(0, MAX_THREAD_NODES);
  return { ...added, nodes };
}
