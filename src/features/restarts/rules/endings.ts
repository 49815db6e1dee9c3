// How restarts and approvals end, and what the end of a restart does to its approval.
import type { Problem } from '../../../core/node/problem.ts';
import { formatBytes, plural, truncate } from '../../../core/node/units.ts';
import {
  type Approval,
  isOver,
  LATEST_KEPT,
  MAX_ROLLOUT_NODES,
  type NodeApproval,
  type StandingApproval,
} from './approval.ts';
import type { About, Ledger } from './ledger.ts';
import { describeHarm, describeOutcome, describeTally, freedLittle } from './restart-outcome.ts';
import { didHarm, type Outcome, type Restart } from './restart.ts';
import { DUE } from './standing/due.ts';

export const APPROVAL_VOID: Problem = {
  code: 'approval-void',
  cause: 'An approver has since lost that right, or it now takes two.',
  next: 'It needs approving again.',
};

/** From now on it makes no restart, and those that it has made make no new pod. */
export function endApproval(
  ledger: Ledger,
  approval: Approval,
  reason: string | null,
  by: string | null = null,
): void {
  if (isOver(approval)) return;
  const { state, tally } = approval;
  const why = state.kind === 'stopping' ? state : { reason, by };
  const isStopping = approval.scope === 'list' && ledger.underWay(approval).length > 0;
  if (isStopping && state.kind === 'stopping') return;
  const kind = isStopping ? 'stopping' : by && state.kind === 'pending' ? 'declined' : 'ended';
  approval.state = { ...why, kind, atMs: ledger.nowMs };
  if (approval.scope === 'cause') {
    const text = `${reason} It made ${plural(tally.restarted, 'restart')}.`;
    ledger.audit('grant-ended', approval, by, text);
  } else if (approval.scope === 'list' && !isStopping) {
    const text = `${describeTally(approval)}. ${why.reason ?? ''}`.trim();
    ledger.audit('rollout-ended', approval, null, text);
  }
}

/** Ends the approval of one node before it has made its restart. */
export function endUnapproved(ledger: Ledger, approval: NodeApproval, outcome: Outcome): void {
  approval.outcome = outcome;
  auditOutcome(ledger, approval, outcome);
  endApproval(ledger, approval, null);
}

/** People rely on a standing approval, so they are told when it ends early by itself. */
export function endAloud(ledger: Ledger, approval: StandingApproval, reason: string): void {
  endApproval(ledger, approval, reason);
  tellStopped(ledger, approval, reason);
}

export function suspend(ledger: Ledger, approval: StandingApproval, reason: string): void {
  approval.state = { kind: 'suspended', reason, by: null, atMs: ledger.nowMs };
  ledger.audit('grant-suspended', approval, null, reason);
  tellStopped(ledger, approval, reason);
}

function tellStopped({ state, nowMs }: Ledger, { id }: Approval, reason: string): void {
  state.notices.push({ kind: 'stopped', approvalId: id, atMs: nowMs, reason });
}

export function finish(ledger: Ledger, restart: Restart, outcome: Outcome): void {
  const { state, nowMs: atMs } = ledger;
  const { id, node, component, approvalId, consents, launch } = restart;
  restart.state = { kind: 'done', outcome, atMs, podRemoved: !launch };
  if (outcome.kind === 'restarted') restart.state.dueAtMs = 'unknown';
  restart.launch = launch && { ...launch, readyPods: [] };
  auditOutcome(ledger, restart, outcome);
  if (outcome.kind === 'never-ran') {
    state.launches = state.launches.filter((each) => each.id !== id);
  }
  if (outcome.kind === 'failed') {
    const { reason } = outcome;
    state.halt = { node };
    state.notices.push({ kind: 'failed', atMs, approvalId, node, component, consents, reason });
    ledger.audit('halted', restart, null, 'Restarts in this cluster are halted until resumed.');
  }
  const approval = ledger.approval(approvalId);
  if (!approval) return;
  addToTally(ledger, approval, node, outcome);
  if (approval.state.kind === 'active') return goOnOrEnd(ledger, approval, node, outcome);
  // Nobody watches a standing approval, least of all one that has stopped.
  if (approval.scope === 'cause' && didHarm(outcome))
    tellStopped(ledger, approval, `The restart of \`${node}\` ${troubleWith(outcome)}.`);
}

function auditOutcome(ledger: Ledger, about: About, outcome: Outcome): void {
  const by = 'by' in outcome ? outcome.by : null;
  ledger.audit(outcome.kind, about, by, describeOutcome(outcome, about));
}

/** Adds what became of a node to the approval's tally. */
export function addToTally(
  { nowMs }: Pick<Ledger, 'nowMs'>,
  approval: Approval,
  node: string,
  outcome: Outcome,
): void {
  const { tally } = approval;
  tally.over++;
  if (outcome.kind === 'restarted') {
    tally.restarted++;
    const freedBytes = (outcome.rssBeforeBytes ?? 0) - (outcome.rssAfterBytes ?? Infinity);
    tally.freedBytes += Math.max(0, freedBytes);
  } else if (approval.scope === 'list') {
    tally.passedOver = [...tally.passedOver, node].slice(0, MAX_ROLLOUT_NODES);
  } else {
    // A standing approval tries the node again, so its message lists only real restarts.
    return;
  }
  const text = truncate(describeOutcome(outcome, approval).replaceAll('`', ''), 200);
  tally.latest.push({ node, atMs: nowMs, kind: outcome.kind, didHarm: didHarm(outcome), text });
  // In a wide rollout many restarts end after one that did harm, and must not push it out of sight.
  const oldestHarmless = tally.latest.findIndex((each) => !each.didHarm);
  if (tally.latest.length > LATEST_KEPT) tally.latest.splice(oldestHarmless, 1);
}

function goOnOrEnd(ledger: Ledger, approval: Approval, node: string, outcome: Outcome): void {
  if (approval.scope === 'node') return endApproval(ledger, approval, null);
  if (approval.scope === 'list') {
    if (!isAlarming(outcome)) return;
    const harm = outcome.kind === 'restarted' ? `: ${describeHarm(outcome.unreadyPods)}` : '';
    return endApproval(ledger, approval, `It stopped at \`${node}\`${harm}.`);
  }
  if (outcome.kind === 'refused' && outcome.problem.code === APPROVAL_VOID.code) {
    return endAloud(ledger, approval, APPROVAL_VOID.cause);
  }
  const trouble = troubleWith(outcome);
  if (trouble) suspend(ledger, approval, `The restart of \`${node}\` ${trouble}.`);
}

/** The refusals that are not about one node, and so would meet every other too. */
const CLUSTER_WIDE = new Set([
  'approval-lapsed',
  'approval-void',
  'gave-up',
  'pod-denied',
  'ready-floor',
  'runtime-restarts-off',
]);

/** Whether it stops a rollout: what went wrong on one node may well go wrong on the next. */
export function isAlarming(outcome: Outcome): boolean {
  if (outcome.kind === 'refused') return CLUSTER_WIDE.has(outcome.problem.code);
  return didHarm(outcome) || outcome.kind === 'failed' || outcome.kind === 'never-ran';
}

/** Why it suspends a standing approval. Nobody watches one, so its restarts must also do good. */
export function troubleWith(outcome: Outcome): string | null {
  if (outcome.kind === 'failed') return 'failed';
  if (outcome.kind === 'never-ran') return `never ran: ${outcome.reason}`;
  if (outcome.kind !== 'restarted') return null;
  if (outcome.unreadyPods.length > 0) return `did harm: ${describeHarm(outcome.unreadyPods)}`;
  const { rssBeforeBytes: before, rssAfterBytes: after } = outcome;
  if (before === null || after === null) return 'is not known to have freed anything';
  const isLittle = freedLittle(outcome) || before - after < DUE.minFreedBytes / 2;
  return isLittle ? `freed little: RSS ${formatBytes(before)} → ${formatBytes(after)}` : null;
}
