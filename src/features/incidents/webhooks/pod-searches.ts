import type { PodName } from '../../../core/node/pod-fate.ts';
import type { Problem } from '../../../core/node/problem.ts';
import { MINUTE_MS } from '../../../core/node/units.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import type { Clock } from '../../../platform/system/clock.ts';
import { TokenBuckets } from '../../../platform/system/token-buckets.ts';
import {
  findPodHome,
  mergeSearches,
  type PodSearch,
  type RecallPod,
  type SearchPods,
} from '../../nodes/index.ts';

/** For each cluster. At this rate a full inbox is placed before its alerts stop waiting. */
export const POD_SEARCHES_PER_MINUTE = 100;

/** Finds the pods of alerts, at a pace that spares an API server which may be in trouble itself. */
export class PodSearches {
  readonly #recall: RecallPod;
  readonly #searchesLeft: TokenBuckets;

  constructor(recall: RecallPod, clock: Clock) {
    this.#recall = recall;
    const burst = POD_SEARCHES_PER_MINUTE;
    this.#searchesLeft = new TokenBuckets({ burst, refill: burst, periodMs: MINUTE_MS }, clock);
  }

  /** Alerts on the same pod share a search, but only within a batch, since pods move. */
  forBatch(): SearchPods {
    const searches = new Map<string, Promise<PodSearch>>();
    const searchIn = (cluster: Cluster, pod: PodName): Promise<PodSearch> => {
      const key = JSON.stringify([cluster.name, pod.namespace, pod.name]);
      const search = searches.get(key) ?? this.#search(cluster, pod);
      searches.set(key, search);
      return search;
    };
    return async (clusters, pod) =>
      mergeSearches(await Promise.all(clusters.map((cluster) => searchIn(cluster, pod))));
  }

  async #search(cluster: Cluster, pod: PodName): Promise<PodSearch> {
    if (!this.#searchesLeft.take(cluster.name)) return { found: [], problem: TOO_MANY_PODS };
    const search = await findPodHome(cluster, pod, this.#recall);
    // A failure ends the batch's requests anyway, and must not use up the turns of those who wait.
    if (search.problem) this.#searchesLeft.giveBack(cluster.name);
    return search;
  }
}

const TOO_MANY_PODS: Problem = {
  code: 'too-many-pods',
  cause: 'Alerts name more pods than the bot looks up.',
  next: 'Give them a `node` label, or route fewer of them here.',
};
