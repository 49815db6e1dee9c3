import { hasCode } from '../../../core/node/problem.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';

type Kind = 'nodes' | 'pods' | 'events' | 'all';

/**
 * The cluster, for one batch of look-ups: once it has failed to answer, the rest fail at once. A
 * thousand alerts would otherwise each wait out the timeout, and hold up those of other clusters.
 */
export function untilFirstFailure(cluster: Cluster): Cluster {
  const { nodes, pods } = cluster;
  const failedByKind = new Map<Kind, Promise<never>>();
  const unlessFailed = <T>(kind: Kind, ask: () => Promise<T>): Promise<T> => {
    const failed = failedByKind.get('all') ?? failedByKind.get(kind);
    if (failed) return failed;
    const answer = ask();
    answer.catch((error: unknown) => {
      // A right is lacking for one kind only. Events are an extra, so their failure stops no other.
      const isLocal = kind === 'events' || hasCode(error, 'forbidden');
      failedByKind.set(isLocal ? kind : 'all', answer as Promise<never>);
    });
    return answer;
  };
  return {
    ...cluster,
    nodes: {
      list: (options) => unlessFailed('nodes', () => nodes.list(options)),
      recent: (maxAgeMs) => unlessFailed('nodes', () => nodes.recent(maxAgeMs)),
      get: (name) => unlessFailed('nodes', () => nodes.get(name)),
      getWhole: (name) => unlessFailed('nodes', () => nodes.getWhole(name)),
    },
    pods: {
      find: (query) => unlessFailed('pods', () => pods.find(query)),
      pastOf: (name) => unlessFailed('events', () => pods.pastOf(name)),
      evictions: () => unlessFailed('events', () => pods.evictions()),
    },
  };
}
