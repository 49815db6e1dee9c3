import type { CauseGroup } from '../../fleet/causes.ts';
import type { Digest } from '../../fleet/digest.ts';
import { problemOf } from '../../model/problem.ts';
import type { CauseOffer } from '../../model/restart-offer.ts';
import { keyOf } from '../../model/target.ts';
import { clusterRefusal } from '../../restart/gates.ts';
import { hasApprovers } from '../access/clusters.ts';
import type { NodeRepository } from '../nodes/node-repository.ts';
import type { Cluster } from '../ports/cluster.ts';
import type { Log } from '../ports/log.ts';
import type { DigestWithOffers } from '../ports/publisher.ts';
import type { RequestsOf } from '../restart/restart-requests.ts';

/** A cause with a single node costs a few reads of the API server. */
const MAX_CAUSES_WITH_OFFERS = 3;

export interface CauseOfferParts {
  readonly clusters: readonly Cluster[];
  readonly nodes: NodeRepository;
  readonly requestsOf: RequestsOf;
  readonly log: Log;
}

/** The restarts that alerts and digests offer. Their cost does not grow with the fleet. */
export class CauseOffers {
  readonly #parts: CauseOfferParts;

  constructor(parts: CauseOfferParts) {
    this.#parts = parts;
  }

  async forDigest(digest: Digest): Promise<DigestWithOffers> {
    const unreachable = digest.views.filter(({ problem }) => problem).map(({ cluster }) => cluster);
    const offers = digest.groups
      .slice(0, MAX_CAUSES_WITH_OFFERS)
      .map(async (group) => (unreachable.includes(group.cluster) ? null : this.forCause(group)));
    return { digest, offers: await Promise.all(offers) };
  }

  /** The news matters more than its button, so a failure here only costs the button. */
  async forCause(group: CauseGroup): Promise<CauseOffer | null> {
    const cluster = this.#parts.clusters.find(({ name }) => name === group.cluster);
    // With restarts off, saying so in every digest would be noise.
    if (!cluster || !hasApprovers(cluster)) return null;
    try {
      return await this.#offer(cluster, group);
    } catch (error) {
      const problem = { ...problemOf(error), cluster: cluster.name };
      this.#parts.log.warn(problem, 'No restart could be offered');
      return null;
    }
  }

  async #offer(cluster: Cluster, { cause, nodes }: CauseGroup): Promise<CauseOffer | null> {
    const requests = this.#parts.requestsOf(cluster);
    const [{ node, leak }] = nodes;
    if (nodes.length > 1 && leak.restartHelps !== false) {
      const problem = clusterRefusal(await requests.ledger());
      if (problem) return { kind: 'refused', problem };
      return { kind: 'review', key: keyOf(cluster.name, cause), nodes: nodes.length };
    }
    const target = { cluster: cluster.name, node, component: 'kubelet' } as const;
    const last = (await this.#parts.nodes.history(target))?.last;
    return last ? requests.preview(last.diagnosis) : null;
  }
}
