import type { RestartPolicy } from '../../platform/config/types.ts';
import type { Table } from '../../platform/store/table.ts';
import type { Clock } from '../../platform/system/clock.ts';
import { haltOnLoss } from './rules/data-loss.ts';
import { emptyLedger, Ledger, type LedgerState } from './rules/ledger.ts';

/** One cluster's ledger in the store. One that has gone back in time is halted before anyone sees it. */
export class LedgerStore {
  readonly policy: RestartPolicy;
  readonly #table: Table<LedgerState>;
  readonly #cluster: string;
  readonly #clock: Clock;
  /** The latest that this replica has seen in the store. */
  #sequence = 0;

  constructor(table: Table<LedgerState>, cluster: string, policy: RestartPolicy, clock: Clock) {
    this.#table = table;
    this.#cluster = cluster;
    this.policy = policy;
    this.#clock = clock;
  }

  async read(): Promise<Ledger> {
    const known = this.#sequence;
    const state = await this.#table.get(this.#cluster);
    this.#sequence = Math.max(this.#sequence, state?.sequence ?? 0);
    return (state?.sequence ?? 0) < known ? this.change((ledger) => ledger) : this.#open(state);
  }

  /** Saves what `edit` does to the ledger, atomically. It runs again if someone else wrote first. */
  async change<R>(edit: (ledger: Ledger) => R): Promise<R> {
    const known = this.#sequence;
    const [result, sequence] = await this.#table.update(this.#cluster, (state) => {
      const ledger = this.#open(state);
      if (ledger.state.sequence < known) haltOnLoss(ledger, { kind: 'store' }, known);
      return { result: [edit(ledger), ledger.state.sequence] as const, value: ledger.state };
    });
    this.#sequence = Math.max(this.#sequence, sequence);
    return result;
  }

  #open(state: LedgerState | null): Ledger {
    return new Ledger(state ?? emptyLedger(this.#cluster), this.policy, this.#clock.nowMs());
  }
}
