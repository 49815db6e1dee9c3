import { attempt } from '../../model/problem.ts';
import type { RestartRequest } from '../../model/restart-request.ts';
import { SECOND_MS } from '../../model/units.ts';
import { accountFor, closeForgotten, haltOnLoss } from '../../restart/data-loss.ts';
import type { RestartCluster } from '../ports/restart-cluster.ts';
import type { LedgerStore } from './ledger-store.ts';

const LOOK_EVERY_MS = 30 * SECOND_MS;

/**
 * Notices that the store has lost restarts, as Redis does when it is emptied or falls back to a
 * stale replica. The cluster still knows: it has the restart pod, or the Event about its success.
 */
export class LossWatch {
  readonly #ledgers: LedgerStore;
  readonly #cluster: RestartCluster;
  #lastSequence = 0;
  #lookedAtMs = -Infinity;

  constructor(ledgers: LedgerStore, cluster: RestartCluster) {
    this.#ledgers = ledgers;
    this.#cluster = cluster;
  }

  /** Runs before every pass of the reconciler. */
  async look(): Promise<void> {
    const ledger = await this.#ledgers.read();
    if (ledger.policy.RESTART_APPROVERS.length === 0) return;
    const hasGoneBack = ledger.state.sequence < this.#lastSequence;
    if (hasGoneBack || Math.abs(ledger.nowMs - this.#lookedAtMs) >= LOOK_EVERY_MS) {
      this.#lookedAtMs = ledger.nowMs;
      // A cluster that does not answer is asked again before any launch.
      await attempt(this.haltOnOrphans(ledger.policy.RESTART_NAMESPACE));
    }
    if (hasGoneBack) {
      const open = ledger.state.requests.filter(({ state }) => state.kind !== 'done');
      await attempt(Promise.all(open.map((request) => this.closeIfForgotten(request))));
      await this.#ledgers.change((now) => haltOnLoss(now, this.#lastSequence));
    } else {
      this.#lastSequence = ledger.state.sequence;
    }
  }

  async haltOnOrphans(namespace: string): Promise<void> {
    for (const pod of await this.#cluster.listPods(namespace)) {
      const isStray = await this.#ledgers.change((ledger) => accountFor(ledger, pod));
      if (isStray) await this.#cluster.deletePod(pod.requestId, namespace);
    }
  }

  /** Ends an open request that the cluster knows to have been carried out. */
  async closeIfForgotten(request: RestartRequest): Promise<void> {
    if (!(await this.#cluster.hasRestarted(request))) return;
    await this.#ledgers.change((ledger) => {
      const current = ledger.request(request.id);
      if (current && current.state.kind !== 'done') closeForgotten(ledger, current);
    });
  }
}
