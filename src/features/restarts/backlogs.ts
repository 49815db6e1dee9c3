import type { NodeProcess } from '../../core/node/node-process.ts';
import { LedgerStore } from './ledger-store.ts';
import type { RestartTables } from './records/tables.ts';
import { isOver, type Rollout } from './rules/approval.ts';
import { Ledger } from './rules/ledger.ts';
import { needsRefill, refill } from './rules/rollout.ts';

/** The lists of one cluster's large rollouts. Each is written once, before its rollout. */
export class Backlogs {
  readonly #table: RestartTables['backlogs'];
  readonly #ledgers: LedgerStore;

  constructor(table: RestartTables['backlogs'], ledgers: LedgerStore) {
    this.#table = table;
    this.#ledgers = ledgers;
  }

  save(rolloutId: string, list: readonly NodeProcess[]): Promise<void> {
    return this.#table.set(rolloutId, list);
  }

  /** Gives a rollout more nodes as it needs them, and deletes its list when it is over. */
  async serve(rollout: Rollout): Promise<void> {
    const { id, backlog } = rollout;
    const edit = (change: (ledger: Ledger, current: Rollout) => void): Promise<void> =>
      this.#ledgers.change((ledger) => {
        const current = ledger.approval(id);
        if (current?.scope === 'list') change(ledger, current);
      });
    if (needsRefill(rollout)) {
      const list = await this.#table.get(id);
      await edit((ledger, current) => refill(ledger, current, list));
    } else if (backlog && isOver(rollout)) {
      await this.#table.delete(id);
      await edit((_, current) => (current.backlog = null));
    }
  }
}
