import { attempt } from '../../core/node/problem.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import type { RestartCluster } from './kube/restart-cluster.ts';
import type { LedgerStore } from './ledger-store.ts';
import { accountFor, closeForgotten } from './rules/data-loss.ts';
import type { Ledger } from './rules/ledger.ts';
import type { Restart } from './rules/restart.ts';
import type { Witness } from './witness.ts';

const CHECK_EVERY_MS = 30 * SECOND_MS;

/**
 * Notices that the store has lost something, as Redis does when it is emptied or falls back to a
 * stale replica. The cluster still knows: it has the witness, the restart pod, or an Event.
 */
export class LossWatch {
  readonly #ledgers: LedgerStore;
  readonly #cluster: RestartCluster;
  readonly #witness: Witness;
  #last = { atMs: -Infinity, sequence: 0 };

  constructor(ledgers: LedgerStore, cluster: RestartCluster, witness: Witness) {
    this.#ledgers = ledgers;
    this.#cluster = cluster;
    this.#witness = witness;
  }

  /** Runs before every pass of the reconciler. A cluster that does not answer is asked again at a launch. */
  async checkIfDue(): Promise<void> {
    const { state, policy, nowMs } = await this.#ledgers.read();
    if (policy.RESTART_APPROVERS.length === 0) return;
    const isTime = Math.abs(nowMs - this.#last.atMs) >= CHECK_EVERY_MS;
    if (!isTime && state.sequence === this.#last.sequence) return;
    this.#last = { atMs: isTime ? nowMs : this.#last.atMs, sequence: state.sequence };
    const confirmed = await attempt(this.#witness.confirm());
    if (!confirmed.ok) return;
    const ledger = confirmed.value;
    const hasLost = ledger.state.halt?.node === null;
    if (isTime || hasLost) await attempt(this.#removeStrayPods(ledger));
    if (!hasLost) return;
    // A message that says "restarted" must not be rewritten from a record that is older than that.
    const open = [
      ...ledger.state.restarts.filter(({ state }) => state.kind !== 'done'),
      ...ledger.approvalsFor('node').filter(({ state }) => state.kind === 'pending'),
    ];
    await attempt(Promise.all(open.map((each) => this.closeIfForgotten(each))));
  }

  /** Halts if the cluster knows of anything that the ledger does not. Throws if it cannot be asked. */
  async check(): Promise<void> {
    await this.#removeStrayPods(await this.#witness.confirm());
  }

  /** Ends an open restart that the cluster knows to have been carried out. */
  async closeIfForgotten(open: Pick<Restart, 'id' | 'node'>): Promise<void> {
    if (!(await this.#cluster.hasRestarted(open))) return;
    await this.#ledgers.change((ledger) => closeForgotten(ledger, open.id));
  }

  async #removeStrayPods({ state, policy }: Ledger): Promise<void> {
    const namespace = policy.RESTART_NAMESPACE;
    for (const pod of await this.#cluster.listPods(namespace, state.installation ?? '')) {
      const isStray = await this.#ledgers.change((ledger) => accountFor(ledger, pod));
      if (isStray) await this.#cluster.deletePod(pod.requestId, namespace);
    }
  }
}
