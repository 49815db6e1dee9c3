// Consent can be lost between the click and the pod, so it is checked again up to the last moment.
import type { Problem } from '../../../core/node/problem.ts';
import { APPROVAL_VOID, endApproval, finish, suspend } from './endings.ts';
import { warning } from './hazards.ts';
import type { Ledger } from './ledger.ts';
import { askAgain } from './one-node.ts';
import { describeHarm } from './restart-outcome.ts';
import type { Outcome, Restart } from './restart.ts';
import { isInForce } from './standing/standing-approval.ts';

const APPROVAL_OVER = {
  node: 'Its approval is over.',
  list: 'The rollout is over.',
  cause: 'Its standing approval no longer stands.',
};

/** Why a restart's consent no longer holds. */
export function consentRefusal(ledger: Ledger, restart: Restart): Problem | null {
  if (restart.withdrawn) return restart.withdrawn;
  const approval = ledger.approval(restart.approvalId);
  const state = approval?.state;
  if (approval?.scope === 'cause' ? isInForce(ledger, approval) : state?.kind === 'active')
    return null;
  const why = state?.kind === 'stopping' ? ` ${state.reason}` : '';
  return {
    code: 'approval-over',
    cause: APPROVAL_OVER[restart.scope] + why,
    next: 'Nothing was touched.',
  };
}

/** Approvers and quorum may have changed while it waited. Returns whether it is still approved. */
export function recountConsents(
  ledger: Ledger,
  restart: Restart,
  removed: readonly string[],
): boolean {
  const remaining = restart.consents.filter(({ by }) => !removed.includes(by));
  const isEmergencyVoid = !!restart.emergency && removed.includes(restart.emergency.by);
  if (remaining.length >= ledger.quorum && !isEmergencyVoid) {
    restart.consents = remaining;
    return true;
  }
  const approval = ledger.approval(restart.approvalId);
  if (approval?.scope !== 'node') {
    finish(ledger, restart, { kind: 'refused', problem: APPROVAL_VOID });
    return false;
  }
  ledger.audit('denied', restart, null, `${APPROVAL_VOID.cause} ${APPROVAL_VOID.next}`);
  const others = approval.warnings.filter(({ text }) => text !== APPROVAL_VOID.cause);
  approval.warnings = [warning(APPROVAL_VOID.cause), ...others];
  askAgain(ledger, approval);
  if (isEmergencyVoid) approval.emergency = null;
  else approval.consents = remaining;
  return false;
}

/** Takes back all consent in the cluster that has not made its pod yet. No `resume` revives it. */
export function withdrawConsent(ledger: Ledger, reason: Problem): void {
  for (const restart of ledger.state.restarts) {
    const { kind } = restart.state;
    if (kind === 'queued' || kind === 'launching') restart.withdrawn ??= reason;
  }
  for (const approval of ledger.state.approvals) {
    const { kind } = approval.state;
    if (approval.scope === 'cause') {
      if (kind === 'active') suspend(ledger, approval, reason.cause);
      if (kind === 'pending') endApproval(ledger, approval, reason.cause);
    } else if (approval.consents.length === 0) {
      continue;
    } else if (approval.scope === 'list') {
      endApproval(ledger, approval, reason.cause);
    } else if (kind === 'pending') {
      approval.emergency = null;
      askAgain(ledger, approval);
    }
  }
}

/**
 * Ends a restart that was launched. If it lost a pod that nobody had agreed to lose, the next might
 * take that pod's last replica, whichever approval it rests on.
 */
export function conclude(ledger: Ledger, restart: Restart, outcome: Outcome): void {
  finish(ledger, restart, outcome);
  if (outcome.kind !== 'restarted') return;
  const lost = outcome.unreadyPods.filter(
    (pod) => !restart.doomed.some(({ name }) => name === pod),
  );
  if (lost.length === 0) return;
  withdrawConsent(ledger, {
    code: 'harm-done',
    cause: `The restart of \`${restart.node}\` did harm: ${describeHarm(lost)}.`,
    next: 'Look there first, and then ask again.',
  });
}
