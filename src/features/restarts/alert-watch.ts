import { SECOND_MS } from '../../core/node/units.ts';
import type { Blockers } from '../../platform/alertmanager/blockers.ts';
import type { Clock } from '../../platform/system/clock-port.ts';
import { LedgerStore } from './ledger-store.ts';
import { Ledger } from './rules/ledger.ts';
import { noteBlockers } from './rules/pause.ts';

const ASK_EVERY_MS = 10 * SECOND_MS;

/** What Alertmanager has against restarts now; null if nothing. It never fails. */
export type AskForBlockers = () => Promise<Blockers | null>;

/** Keeps the ledger's hold true, so that offers tell of it and held restarts go on when it ends. */
export class AlertWatch {
  readonly #ledgers: LedgerStore;
  readonly #ask: AskForBlockers;
  readonly #clock: Clock;
  #askedAtMs = -Infinity;

  constructor(ledgers: LedgerStore, ask: AskForBlockers, clock: Clock) {
    this.#ledgers = ledgers;
    this.#ask = ask;
    this.#clock = clock;
  }

  /** Returns an edit for the ledger, which does nothing if it is too early to ask again. */
  async look(): Promise<(ledger: Ledger) => void> {
    const isEarly = Math.abs(this.#clock.nowMs() - this.#askedAtMs) < ASK_EVERY_MS;
    if (isEarly || this.#ledgers.policy.RESTART_APPROVERS.length === 0) return () => undefined;
    const blockers = await this.#ask();
    this.#askedAtMs = this.#clock.nowMs();
    return (ledger) => noteBlockers(ledger, blockers);
  }
}
