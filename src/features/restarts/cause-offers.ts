import { causeOf, type Leak } from '../../core/node/diagnosis.ts';
import { problemOf } from '../../core/node/problem.ts';
import { keyOf } from '../../core/node/target.ts';
import { hasApprovers } from '../../platform/access/clusters.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Log } from '../../platform/system/log-port.ts';
import type { CauseGroup, NodeRepository } from '../nodes/index.ts';
import type { RequestsOf } from './restart-requests.ts';
import { clusterRefusal } from './rules/gates.ts';
import type { Grant, GrantReport } from './rules/grant.ts';
import type { CauseOffer } from './rules/restart-offer.ts';
import { isInForce, witnessRefusal } from './rules/standing/grants.ts';
import type { GrantsOf } from './standing/grant-book.ts';

export interface CauseOfferParts {
  readonly clusters: readonly Cluster[];
  readonly nodes: NodeRepository;
  readonly requestsOf: RequestsOf;
  readonly grantsOf: GrantsOf;
  readonly log: Log;
}

/** The restarts that alerts and digests offer. Their cost does not grow with the fleet. */
export class CauseOffers {
  readonly #parts: CauseOfferParts;

  constructor(parts: CauseOfferParts) {
    this.#parts = parts;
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

  async grantsIn(name: string): Promise<GrantReport[]> {
    const cluster = this.#parts.clusters.find((each) => each.name === name);
    if (!cluster || cluster.config.RESTART_STANDING_MAX === 0) return [];
    const grants = await this.#parts
      .grantsOf(cluster)
      .list()
      .catch(() => []);
    return grants.flatMap((grant) =>
      grant.state.kind === 'pending' ? [] : { cluster: name, grant },
    );
  }

  /** The standing approval that sees to this leak on all of these nodes, if it can act at all. */
  async cover(cluster: Cluster, leak: Leak, nodes: readonly string[]): Promise<Grant | null> {
    const grants = (await this.grantsIn(cluster.name))
      .map(({ grant }) => grant)
      .filter((grant) => grant.state.kind === 'active' && grant.cause === causeOf(leak));
    if (grants.length === 0 || leak.restartHelps === false) return null;
    const ledger = await this.#parts.requestsOf(cluster).ledger();
    if (clusterRefusal(ledger) ?? witnessRefusal(ledger)) return null;
    const uncovered = new Set(nodes);
    for (const grant of grants.filter((each) => isInForce(ledger, each))) {
      if (grant.selector === null) return grant;
      for (const { name } of await cluster.nodes.list({ selector: grant.selector }))
        uncovered.delete(name);
      if (uncovered.size === 0) return grant;
    }
    return null;
  }

  async #offer(cluster: Cluster, group: CauseGroup): Promise<CauseOffer | null> {
    const { cause, nodes } = group;
    const grant = await this.cover(
      cluster,
      nodes[0].leak,
      nodes.map(({ node }) => node),
    );
    if (grant) return { kind: 'covered', approvals: grant.approvals, untilMs: grant.untilMs };
    const requests = this.#parts.requestsOf(cluster);
    const [{ node, leak }] = nodes;
    const component = leak.component?.id ?? 'kubelet';
    if (component !== 'kubelet' && component !== 'runtime') return null;
    // As with all restarts, that these are off is not said in every digest.
    if (component === 'runtime' && !cluster.config.RESTART_RUNTIME) return null;
    if (nodes.length > 1 && leak.restartHelps !== false) {
      const problem = clusterRefusal(await requests.ledger());
      if (problem) return { kind: 'refused', problem };
      return { kind: 'review', key: keyOf(cluster.name, cause), nodes: nodes.length };
    }
    const target = { cluster: cluster.name, node };
    const last = (await this.#parts.nodes.history(target))?.last;
    return last ? requests.preview(last.report, component) : null;
  }
}
