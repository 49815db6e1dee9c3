import { createHash } from 'node:crypto';
import type { Problem } from '../model/problem.ts';
import {
  MAX_ROLLOUT_NODES,
  type Outcome,
  type Rollout,
  type RolloutStep,
} from '../model/restart-request.ts';
import { plural, someOf } from '../model/units.ts';
import {
  CLOSED,
  type Click,
  EMERGENCY_PENDING,
  addApproval,
  approvalRefusal,
  callOff,
  enqueue,
  hasExpired,
  isSameKubelet,
  joinRequest,
  newApprovable,
  wouldKill,
} from './decisions.ts';
import { shutdownRefusal } from './gates.ts';
import type { Ledger } from './ledger.ts';

/** A rollout restarts nothing itself: it hands its approvals to one node's request at a time. */

export function joinRollout(
  ledger: Ledger,
  subjects: readonly Omit<RolloutStep, 'requestId' | 'outcome'>[],
  id: string,
  by: string | null,
): Rollout {
  const fresh = newApprovable(ledger, id);
  const same = ledger.state.rollouts.find(
    ({ state, steps, approvals }) =>
      state.kind === 'pending' &&
      approvals.length === 0 &&
      steps.length === subjects.length &&
      steps.every((step, index) => isSameKubelet(step, subjects[index] ?? step)),
  );
  const steps = subjects.map((subject) => ({ ...subject, requestId: null, outcome: null }));
  const rollout: Rollout = same ?? { ...fresh, state: { kind: 'pending' }, steps, stoppedBy: null };
  rollout.expiresAtMs = fresh.expiresAtMs;
  if (!same) ledger.state.rollouts.push(rollout);
  ledger.audit('requested', rollout, by, `Asked for a rolling restart: ${nodesOf(rollout)}.`);
  return rollout;
}

export function approveRollout(ledger: Ledger, rollout: Rollout, click: Click): Problem | null {
  const refusal = approvalRefusal(ledger, rollout, click.by);
  if (refusal) return refusal;
  if (addApproval(ledger, rollout, click, `Approved a rolling restart: ${nodesOf(rollout)}.`)) {
    rollout.state = { kind: 'running' };
    advanceRollout(ledger, rollout);
  }
  return null;
}

export function stopRollout(ledger: Ledger, rollout: Rollout, click: Click): Problem | null {
  if (rollout.state.kind === 'done') return CLOSED;
  if (rollout.stoppedBy) return null;
  rollout.stoppedBy = click.by;
  rollout.revision++;
  if (click.place) ledger.attach(rollout, click.place);
  ledger.audit('rollout-stopped', rollout, click.by, 'No further node will be restarted.');
  // One that is under way refuses, and runs to its end.
  const current = ledger.request(rollout.steps.find((step) => !step.outcome)?.requestId ?? null);
  if (current) callOff(ledger, current, { by: click.by });
  advanceRollout(ledger, rollout);
  return null;
}

export function advanceRollout(ledger: Ledger, rollout: Rollout): void {
  if (rollout.state.kind === 'done') return;
  if (hasExpired(ledger, rollout)) return end(ledger, rollout, 'Nobody approved it in time.');
  if (rollout.state.kind === 'pending' && !rollout.stoppedBy) return;
  for (const step of rollout.steps) {
    if (!step.outcome && !step.requestId) {
      const reason = rollout.stoppedBy ? 'It was stopped.' : shutdownRefusal(ledger)?.cause;
      if (reason) return end(ledger, rollout, reason);
      begin(ledger, rollout, step);
    }
    if (!step.outcome) return;
    if (isAlarming(step.outcome)) return end(ledger, rollout, `It stopped at \`${step.node}\`.`);
  }
  end(ledger, rollout, null);
}

function begin(ledger: Ledger, rollout: Rollout, step: RolloutStep): void {
  const open = ledger.openRequest(step.node);
  // A restart of this node that was approved apart from the rollout goes first.
  if (open && open.state.kind !== 'pending') return;
  rollout.revision++;
  if (open && !isSameKubelet(open, step) && open.processStartMs > step.processStartMs) {
    step.outcome = { kind: 'superseded' };
  } else if (open && (open.doomed.length > 0 || open.emergency)) {
    step.outcome = {
      kind: 'refused',
      problem: open.emergency ? EMERGENCY_PENDING : wouldKill(open.doomed),
    };
  } else {
    const id = createHash('sha256').update(`${rollout.id}/${step.node}`).digest('hex').slice(0, 16);
    const request = joinRequest(ledger, step, id, null);
    Object.assign(request, { rolloutId: rollout.id, approvals: [...rollout.approvals] });
    request.motive ??= step.motive ?? null;
    ledger.audit('requested', request, null, 'Its turn in a rolling restart has come.');
    step.requestId = request.id;
    enqueue(ledger, request);
  }
}

/** What went wrong on one node may well go wrong on the next. */
function isAlarming(outcome: Outcome): boolean {
  if (outcome.kind === 'restarted') return outcome.unreadyPods.length > 0;
  if (outcome.kind === 'refused') {
    return ['approval-lapsed', 'approval-void', 'gave-up'].includes(outcome.problem.code);
  }
  return outcome.kind === 'failed' || outcome.kind === 'never-ran';
}

function end(ledger: Ledger, rollout: Rollout, stopped: string | null): void {
  rollout.state = { kind: 'done', stopped, atMs: ledger.nowMs };
  rollout.revision++;
  const restarted = rollout.steps.filter(({ outcome }) => outcome?.kind === 'restarted').length;
  const tally = `${restarted} of ${plural(rollout.steps.length, 'kubelet')} restarted.`;
  ledger.audit('rollout-ended', rollout, null, stopped ? `${tally} ${stopped}` : tally);
}

function nodesOf({ steps }: Rollout): string {
  return someOf(
    steps.map(({ node }) => node),
    MAX_ROLLOUT_NODES,
  );
}
