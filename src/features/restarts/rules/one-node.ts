// The approval of one node: how it opens, and when its consent must be given again.
import type { Problem } from '../../../core/node/problem.ts';
import { isOver, type NodeApproval } from './approval.ts';
import { finish } from './endings.ts';
import { waitOf } from './gates.ts';
import { hazardBeyond, type Hazards, hazardsOf } from './hazards.ts';
import type { Ledger } from './ledger.ts';
import { newApproval, pendingFor, pendingFromNow } from './making.ts';
import type { RestartTarget } from './restart-command.ts';
import { holdsSlot, isSameNodeProcess, type ShownProcess, shownProcessOf } from './restart.ts';

export const EMERGENCY_PENDING: Problem = {
  code: 'emergency-pending',
  cause:
    'An emergency restart of this node, which would not wait for a window or a cooldown, needs approval.',
  next: 'Approve it in its own message, which gives the reason.',
};

/** An approval that is not in the ledger yet. */
export function newNodeApproval(ledger: Ledger, shown: ShownProcess, id: string): NodeApproval {
  return {
    ...newApproval(ledger, id, 1, null),
    ...shownProcessOf(shown),
    scope: 'node',
    wait: waitOf(ledger, { id, node: shown.node, emergency: null }),
    emergency: null,
    outcome: null,
  };
}

/**
 * Puts a draft into the ledger, unless its process has an approval or a restart already. That one
 * then learns what the draft's pre-flight found. Returns the id of whichever it is.
 */
export function openOrJoin(ledger: Ledger, draft: NodeApproval, by: string): string {
  const restart = ledger.openRestart(draft);
  if (restart && holdsSlot(restart)) return restart.id;
  if (restart && isSameNodeProcess(restart, draft)) {
    restart.diagnosis = draft.diagnosis ?? restart.diagnosis;
    // A rollout or a standing approval passes over a node with a new hazard, and does not ask again.
    if (restart.scope === 'node') updateHazards(ledger, restart.id, draft);
    return restart.id;
  }
  if (restart) finish(ledger, restart, { kind: 'superseded' });
  const pending = pendingFor(ledger, draft);
  if (!pending) {
    ledger.state.approvals.push({ ...draft, requestedBy: by, state: pendingFromNow(ledger) });
    return draft.id;
  }
  pending.diagnosis = draft.diagnosis ?? pending.diagnosis;
  pending.wait = waitOf(ledger, pending);
  // Asking again keeps the button alive, but must not keep an old first consent alive.
  if (pending.consents.length === 0 && !pending.emergency) pending.state = pendingFromNow(ledger);
  updateHazards(ledger, pending.id, draft);
  return pending.id;
}

/** Consent does not cover a hazard that nobody was shown, so a new one takes it back. */
export function updateHazards(ledger: Ledger, id: string, found: Hazards): void {
  const approval = ledger.approval(id);
  if (approval?.scope !== 'node') return;
  const news = hazardBeyond(found, approval);
  for (const each of [approval, ...ledger.underWay(approval)])
    Object.assign(each, hazardsOf(found));
  if (!news || approval.consents.length === 0) return;
  ledger.audit('denied', approval, null, `${news.cause} It needs approving again.`);
  askAgain(ledger, approval);
}

/** Takes back its consent, and the restart that it has queued. That must not have been launched. */
export function askAgain(ledger: Ledger, approval: NodeApproval): void {
  const { state } = ledger;
  state.restarts = state.restarts.filter(({ id }) => id !== approval.id);
  approval.consents = [];
  approval.state = pendingFromNow(ledger);
  approval.wait = waitOf(ledger, approval);
}

/** A rollout's consent is not for an emergency, so it leaves a queued node to an approval of its own. */
export function takeFromRollout(ledger: Ledger, target: RestartTarget): void {
  const restart = ledger.openRestart(target);
  if (restart?.scope !== 'list' || holdsSlot(restart)) return;
  finish(ledger, restart, { kind: 'refused', problem: EMERGENCY_PENDING });
}

/** Whoever approved a restart at its proper time has not approved one now. */
export function declareEmergency(ledger: Ledger, id: string, by: string, reason: string): void {
  const approval = ledger.approval(id);
  // A standing approval covers no emergency. Its restart is next in line anyway.
  if (approval?.scope !== 'node' || approval.emergency || isOver(approval)) return;
  if (ledger.underWay(approval).some(holdsSlot)) return;
  approval.emergency = { by, reason };
  ledger.audit('emergency', approval, by, reason);
  askAgain(ledger, approval);
}
