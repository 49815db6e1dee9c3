import type { RestartPolicy } from '../../model/settings.ts';
import { Ledger, type LedgerState, emptyLedger } from '../../restart/ledger.ts';
import type { Clock } from '../ports/clock.ts';
import type { Table } from '../ports/tables.ts';

/** One cluster's ledger in the store. */
export class LedgerStore {
  readonly policy: RestartPolicy;
  readonly #table: Table<LedgerState>;
  readonly #cluster: string;

  readonly #clock: Clock;

  constructor(table: Table<LedgerState>, cluster: string, policy: RestartPolicy, clock: Clock) {
    this.#table = table;
    this.#cluster = cluster;
    this.policy = policy;
    this.#clock = clock;
  }

  async read(): Promise<Ledger> {
    return this.#open(await this.#table.get(this.#cluster));
  }

  /** Saves what `edit` does to the ledger, atomically. It runs again if someone else wrote first. */
  change<R>(edit: (ledger: Ledger) => R): Promise<R> {
    return this.#table.update(this.#cluster, (state) => {
      const ledger = this.#open(state);
      return { result: edit(ledger), value: ledger.state };
    });
  }

  #open(state: LedgerState | null): Ledger {
    return new Ledger(state ?? emptyLedger(this.#cluster), this.policy, this.#clock.nowMs());
  }
}
