import { isOver } from './approval.ts';
import { finish } from './endings.ts';
import { shutdownRefusal } from './gates.ts';
import { NO_HAZARDS } from './hazards.ts';
import type { Ledger, Loss } from './ledger.ts';
import { makeRestart, newRestart } from './making.ts';
import type { Restart } from './restart.ts';
import { withdrawConsent } from './withdrawal.ts';

/** What the ledger does when it finds that it has forgotten something. */

const IN_DOUBT = {
  code: 'approval-void',
  cause:
    "The bot's records no longer match the cluster, so someone may have called this off since.",
  next: 'It needs approving again.',
};

export interface RestartPodSighting {
  readonly requestId: string;
  readonly node: string;
}

/** Halts on a pod that the ledger never launched. Returns whether the pod should be deleted now. */
export function accountFor(ledger: Ledger, { requestId: id, node }: RestartPodSighting): boolean {
  const known = ledger.restart(id) ?? standInFor(ledger, id);
  if (known?.launch) return false;
  const outcome = known?.state.kind === 'done' ? known.state.outcome.kind : null;
  const wasLaunched =
    outcome === 'never-ran' || ledger.state.launches.some((launch) => launch.id === id);
  if (wasLaunched) return true;
  const shown = { node, uid: '', processStartMs: 0, ...NO_HAZARDS, diagnosis: null };
  const restart = known ?? newRestart(id, shown, { id, scope: 'node', consents: [] });
  if (!known) ledger.state.restarts.push(restart);
  halt(ledger, restart, 'the bot found its restart pod, and its store has no record of the launch');
  return true;
}

/** For an open restart whose restart is over already. Its messages say so, and are left alone. */
export function closeForgotten(ledger: Ledger, id: string): void {
  const restart = ledger.restart(id) ?? standInFor(ledger, id);
  if (!restart || restart.state.kind === 'done') return;
  halt(ledger, restart, 'the bot had restarted this kubelet, and its store has since lost that');
  restart.isForgotten = true;
}

/** The store may have fallen back to before the click, when there was only a pending approval. */
function standInFor(ledger: Ledger, id: string): Restart | undefined {
  const approval = ledger.approval(id);
  if (approval?.scope !== 'node' || isOver(approval)) return undefined;
  approval.state = { kind: 'active' };
  return makeRestart(ledger, approval, approval, id);
}

function halt(ledger: Ledger, restart: Restart, reason: string): void {
  const { launches } = ledger.state;
  if (!launches.some(({ id }) => id === restart.id)) {
    launches.push({ id: restart.id, node: restart.node, atMs: ledger.nowMs });
  }
  finish(ledger, restart, { kind: 'failed', reason });
  withdrawConsent(ledger, IN_DOUBT);
}

/**
 * A pause, a stop or a cooldown may have gone with the rest, so a person decides whether to go on.
 * `lastSequence` is the latest that the ledger is known to have reached.
 */
export function haltOnLoss(ledger: Ledger, loss: Loss, lastSequence: number): void {
  const { state } = ledger;
  state.sequence = Math.max(state.sequence, lastSequence);
  // One loss can be noticed twice: by a replica that remembers, and by the witness.
  if (state.halt?.node !== null) state.notices.push({ kind: 'loss', atMs: ledger.nowMs });
  state.halt = { node: null, loss };
  ledger.audit('halted', {}, null, shutdownRefusal(ledger)?.cause ?? '');
  withdrawConsent(ledger, IN_DOUBT);
}
