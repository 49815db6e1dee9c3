import type { Problem } from '../../../core/node/problem.ts';
import { describeHarm } from './restart-outcome.ts';
import type { Outcome, RestartRequest } from './restart-request.ts';
import { askAgain } from './decisions.ts';
import type { Ledger } from './ledger.ts';
import { advanceGrant, endGrant, suspendGrant } from './standing/grants.ts';

/** Takes back every approval in the cluster that has not made its pod yet. No `resume` revives them. */
export function withdrawApprovals(ledger: Ledger, reason: Problem): void {
  const { requests, rollouts, grants } = ledger.state;
  for (const request of requests) {
    const { kind } = request.state;
    if (kind === 'queued' || kind === 'launching') request.withdrawn ??= reason;
    if (kind !== 'pending' || request.approvals.length === 0) continue;
    request.emergency = null;
    askAgain(ledger, request);
  }
  for (const rollout of rollouts) {
    if (rollout.state.kind !== 'done' && rollout.approvals.length > 0) rollout.withdrawn ??= reason;
  }
  for (const grant of grants) {
    // First, so that one whose own restart is the reason says so itself.
    advanceGrant(ledger, grant);
    if (grant.state.kind === 'active') suspendGrant(ledger, grant, reason.cause);
    else if (grant.state.kind === 'pending') endGrant(ledger, grant, reason.cause);
  }
}

/**
 * Ends a restart that was launched. If it lost a pod that nobody had agreed to lose, the next might
 * take that pod's last replica, whichever approval it rests on.
 */
export function conclude(ledger: Ledger, request: RestartRequest, outcome: Outcome): void {
  ledger.finish(request, outcome);
  if (outcome.kind !== 'restarted') return;
  const lost = outcome.unreadyPods.filter(
    (pod) => !request.doomed.some(({ name }) => name === pod),
  );
  if (lost.length === 0) return;
  withdrawApprovals(ledger, {
    code: 'harm-done',
    cause: `The restart of \`${request.node}\` did harm: ${describeHarm(lost)}.`,
    next: 'Look there first, and then ask again.',
  });
}
