import type { NodeProcess } from '../../core/node/node-process.ts';
import { LedgerStore } from './ledger-store.ts';
import type { RestartTables } from './records/tables.ts';
import type { Rollout } from './rules/restart-request.ts';
import { addSteps, needsSteps } from './rules/rollout.ts';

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

  /** Gives a rollout more steps as it needs them, and deletes its list when it is over. */
  async serve(rollout: Rollout): Promise<void> {
    const { id, state, backlog } = rollout;
    if (needsSteps(rollout)) {
      const list = await this.#table.get(id);
      await this.#ledgers.change((ledger) => {
        const current = ledger.rollout(id);
        if (current) addSteps(ledger, current, list);
      });
    } else if (state.kind === 'done' && backlog?.isListDeleted === false) {
      await this.#table.delete(id);
      await this.#ledgers.change((ledger) => {
        const current = ledger.rollout(id)?.backlog;
        if (current) current.isListDeleted = true;
      });
    }
  }
}
