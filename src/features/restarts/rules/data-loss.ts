import type { RestartRequest } from './restart-request.ts';
import { newRequest } from './decisions.ts';
import { shutdownRefusal } from './gates.ts';
import type { Ledger, Loss } from './ledger.ts';
import { withdrawApprovals } from './withdrawal.ts';

/** What the ledger does when it finds that it has forgotten something. */

const IN_DOUBT = {
  code: 'approval-void',
  cause: 'The bot cannot be sure that this was not called off, or given for another cluster.',
  next: 'It needs approving again.',
};

export interface RestartPodSighting {
  readonly requestId: string;
  readonly node: string;
}

/** Halts on a pod that the ledger never launched. Returns whether the pod should be deleted now. */
export function accountFor(ledger: Ledger, { requestId: id, node }: RestartPodSighting): boolean {
  const known = ledger.request(id);
  if (known?.launch) return false;
  const outcome = known?.state.kind === 'done' ? known.state.outcome.kind : null;
  const wasLaunched =
    outcome === 'never-ran' || ledger.state.launches.some((launch) => launch.id === id);
  if (wasLaunched) return true;
  const request = known ?? newRequest(ledger, { node, uid: '', processStartMs: 0 }, id);
  if (!known) ledger.state.requests.push(request);
  halt(ledger, request, 'the bot found its restart pod, and its store has no record of the launch');
  return true;
}

/** For an open request whose restart is over already. Its messages say so, and are left alone. */
export function closeForgotten(ledger: Ledger, request: RestartRequest): void {
  halt(ledger, request, 'the bot had restarted this kubelet, and its store has since lost that');
  request.shownRevision = request.revision;
}

function halt(ledger: Ledger, request: RestartRequest, reason: string): void {
  const { launches } = ledger.state;
  if (!launches.some(({ id }) => id === request.id)) {
    launches.push({ id: request.id, node: request.node, atMs: ledger.nowMs });
  }
  ledger.finish(request, { kind: 'failed', reason });
  withdrawApprovals(ledger, IN_DOUBT);
}

/**
 * A pause, a stop or a cooldown may have gone with the rest, so a person decides whether to go on.
 * `lastSequence` is the latest that the ledger is known to have reached.
 */
export function haltOnLoss(ledger: Ledger, loss: Loss, lastSequence: number): void {
  const { state } = ledger;
  state.sequence = Math.max(state.sequence, lastSequence);
  // One loss can be noticed twice: by a replica that remembers, and by the witness.
  if (state.halt?.node !== null) state.isLossUntold = true;
  state.halt = { node: null, loss };
  ledger.audit('halted', {}, null, shutdownRefusal(ledger)?.cause ?? '');
  withdrawApprovals(ledger, IN_DOUBT);
}
