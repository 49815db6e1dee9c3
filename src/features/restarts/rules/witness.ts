import { haltOnLoss } from './data-loss.ts';
import type { Ledger, LedgerState, Loss } from './ledger.ts';

/**
 * The witness is a Lease in the cluster. After each change, the ledger draws a random mark and the
 * Lease is given it. A ledger that does not know the Lease's mark has been emptied, rolled back or
 * renamed. One that does not find its Lease is looking at another cluster.
 */

/** What the Lease holds. */
export interface Testimony {
  readonly mark: string;
  readonly sequence: number;
  readonly cluster: string;
  readonly pause: LedgerState['pause'];
}

export interface WitnessLease {
  readonly uid: string;
  /** A write succeeds only while the Lease is at this version. */
  readonly version: string;
  /** Null if somebody has edited it beyond reading. */
  readonly testimony: Testimony | null;
}

/**
 * Halts if the Lease contradicts the ledger. Returns what to write to it, or null once it vouches
 * for the ledger as of `sequence`. The ledger's note must not have changed since before it was read.
 */
export function consultWitness(
  ledger: Ledger,
  lease: WitnessLease | null,
  { sequence, newMark }: { readonly sequence: number; readonly newMark: string },
): Testimony | null {
  const { state } = ledger;
  const [uid, seenMark] = [lease?.uid ?? null, lease && markOf(lease)];
  const note = haltIfContradicted(ledger, lease) ? undefined : state.witness;
  const isWritten = note?.mark === seenMark;
  // A bot that nobody has asked for a restart has nothing to lose, and writes nothing to a cluster.
  if (state.sequence === 0 || (isWritten && note.sequence >= sequence)) {
    state.witness = note && { ...note, uid, seenMark };
    delete state.unwitnessedSinceMs;
    return null;
  }
  const next =
    note && !isWritten ? note : { uid, seenMark, mark: newMark, sequence: state.sequence };
  state.witness = next;
  return { mark: next.mark, sequence: next.sequence, cluster: state.cluster, pause: state.pause };
}

function markOf({ testimony, version }: WitnessLease): string {
  return testimony?.mark ?? version;
}

function haltIfContradicted(ledger: Ledger, lease: WitnessLease | null): boolean {
  const loss = lossShownBy(lease, ledger.state);
  if (!loss) return false;
  ledger.state.pause ??= lease?.testimony?.pause ?? null;
  haltOnLoss(ledger, loss, lease?.testimony?.sequence ?? 0);
  return true;
}

function lossShownBy(lease: WitnessLease | null, { witness, cluster }: LedgerState): Loss | null {
  if (witness?.uid && witness.uid !== lease?.uid) return { kind: 'cluster' };
  if (!lease || [witness?.mark, witness?.seenMark].includes(markOf(lease))) return null;
  const from = lease.testimony?.cluster ?? cluster;
  return from === cluster ? { kind: 'store' } : { kind: 'renamed', from };
}
