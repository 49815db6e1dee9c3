import type { RestartRequest } from '../model/restart-request.ts';
import { newRequest } from './decisions.ts';
import type { Ledger } from './ledger.ts';

/** What the ledger does when the cluster shows that the store has forgotten a restart. */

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
}

/** A pause or a cooldown may have gone with the rest, so a person decides whether to go on. */
export function haltOnLoss(ledger: Ledger, lastSequence: number): void {
  const { state } = ledger;
  state.sequence = Math.max(state.sequence, lastSequence);
  if (state.halt) return;
  state.halt = { node: null };
  state.isLossUntold = true;
  ledger.audit('halted', {}, null, 'The store has lost data. Restarts are halted until resumed.');
}
