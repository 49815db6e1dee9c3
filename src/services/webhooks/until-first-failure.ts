import { hasCode } from '../../model/problem.ts';
import type { Cluster } from '../ports/cluster.ts';

/**
 * The cluster, for one batch of look-ups: once it has failed to answer, the rest fail at once. A
 * thousand alerts would otherwise each wait out the timeout, and hold up those of other clusters.
 */
export function untilFirstFailure(cluster: Cluster): Cluster {
  const { nodes, pods } = cluster;
  let failed: Promise<never> | null = null;
  const unlessFailed = <T>(ask: () => Promise<T>): Promise<T> => {
    if (failed) return failed;
    const answer = ask();
    answer.catch((error: unknown) => {
      if (!hasCode(error, 'forbidden')) failed = answer as Promise<never>;
    });
    return answer;
  };
  return {
    ...cluster,
    nodes: {
      list: (options) => unlessFailed(() => nodes.list(options)),
      recent: (maxAgeMs) => unlessFailed(() => nodes.recent(maxAgeMs)),
      get: (name) => unlessFailed(() => nodes.get(name)),
      getWhole: (name) => unlessFailed(() => nodes.getWhole(name)),
    },
    pods: {
      find: (query) => unlessFailed(() => pods.find(query)),
      // Events are an extra, so their failure stops nothing else.
      pastOf: (name) => failed ?? pods.pastOf(name),
    },
  };
}
