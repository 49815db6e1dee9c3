import { isDeepStrictEqual } from 'node:util';
import { attempt, hasCode, ProblemError } from '../../core/node/problem.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import type { Clock } from '../../platform/system/clock.ts';
import { newId } from './preflight.ts';
import type { WitnessLeases } from './kube/witness-leases.ts';
import type { LedgerStore } from './ledger-store.ts';
import type { Ledger } from './rules/ledger.ts';
import { consultWitness, type Testimony, type WitnessLease } from './rules/witness.ts';

export interface WitnessParts {
  readonly ledgers: LedgerStore;
  readonly leases: WitnessLeases;
  /** A name for this bot that outlasts its store, and that no other bot has. */
  readonly installation: () => Promise<string>;
  readonly clock: Clock;
}

interface Consulted {
  readonly ledger: Ledger;
  readonly testimony: Testimony | 'stale' | null;
}

const MAX_ROUNDS = 10;
/** A stop holds from the moment that it is stored, so its answer does not wait long for a cluster. */
const WAIT_AFTER_STOP_MS = 2 * SECOND_MS;

/** Keeps a cluster's ledger and its Lease in step. `rules/witness.ts` has the rules. */
export class Witness {
  readonly #parts: WitnessParts;

  constructor(parts: WitnessParts) {
    this.#parts = parts;
  }

  /**
   * Returns the ledger once the Lease vouches for all that it held at the call, or the cluster has
   * refused to keep one. It is halted if the two disagreed. Throws if that cannot be told.
   */
  async confirm(): Promise<Ledger> {
    const { ledgers } = this.#parts;
    const before = await ledgers.read();
    if (before.policy.RESTART_APPROVERS.length === 0) return before;
    const installation = await this.#parts.installation().catch((error: unknown) => {
      // An approved restart does not wait for the chat to be up.
      if (before.state.installation) return before.state.installation;
      throw error;
    });
    try {
      return await this.#agree(before, installation);
    } catch (error) {
      if (!hasCode(error, 'no-witness')) throw error;
      return ledgers.change((ledger) => {
        const { state, nowMs } = ledger;
        state.installation = installation;
        state.unwitnessedSinceMs = Math.min(state.unwitnessedSinceMs ?? nowMs, nowMs);
        return ledger;
      });
    }
  }

  /** Puts a stop beyond the reach of a rollback before it is answered. Never fails. */
  async afterStop(): Promise<void> {
    const waiting = new AbortController();
    const timeUp = this.#parts.clock.sleep(WAIT_AFTER_STOP_MS, waiting.signal);
    await Promise.race([attempt(this.confirm()), timeUp]);
    waiting.abort();
  }

  async #agree(before: Ledger, installation: string): Promise<Ledger> {
    const { ledgers, leases } = this.#parts;
    const { sequence } = before.state;
    let note = before.state.witness;
    let written: WitnessLease | null = null;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const lease: WitnessLease | null = written ?? (await leases.read(installation));
      const newMark = newId();
      const { ledger, testimony } = await ledgers.change((ledger): Consulted => {
        ledger.state.installation = installation;
        // The note is from before the Lease was read. If it has moved on, so may the Lease have.
        if (!isDeepStrictEqual(ledger.state.witness, note)) return { ledger, testimony: 'stale' };
        return { ledger, testimony: consultWitness(ledger, lease, { sequence, newMark }) };
      });
      if (testimony === null) return ledger;
      note = ledger.state.witness;
      written = testimony === 'stale' ? null : await leases.write(installation, testimony, lease);
    }
    throw new ProblemError({
      code: 'api-busy',
      cause: "The bot's Lease in the cluster changes too often to be checked.",
      next: 'Make sure that no other bot uses the same Slack app.',
    });
  }
}
