// What people decide, by the id that a button carries. Each edits a ledger, and returns the reason if it refuses.
import type { Problem } from '../../../core/node/problem.ts';
import { type Approval, isOver } from './approval.ts';
import { endApproval, endUnapproved, finish } from './endings.ts';
import { clusterRefusal, componentRefusal, rateRefusal } from './gates.ts';
import { hazardBeyond, termsOf, wouldKill } from './hazards.ts';
import type { Ledger } from './ledger.ts';
import { endIfExpired, makeRestart } from './making.ts';
import { EMERGENCY_PENDING } from './one-node.ts';
import { holdsSlot, type Restart } from './restart.ts';
import { advanceRollout, describeRollout } from './rollout.ts';
import {
  advanceStanding,
  beginStanding,
  describeStanding,
  standingRefusal,
  witnessRefusal,
} from './standing/standing-approval.ts';

export const CLOSED: Problem = {
  code: 'request-closed',
  cause: 'That restart request is over: it was carried out, called off or has expired.',
  next: 'Check the node again for a fresh button. `/kubelet-check history` shows what happened.',
};

export const STANDING_CLOSED: Problem = {
  code: 'request-closed',
  cause: 'That standing approval is over, or nobody approved it in time.',
  next: '`/kubelet-check auto-restart` lists those that stand.',
};

const ALREADY_APPROVED: Problem = {
  code: 'already-approved',
  cause: 'That restart is approved already, so your click changed nothing.',
  next: 'Its message shows how it is going.',
};

const SECOND_APPROVER: Problem = {
  code: 'second-approver',
  cause: 'You have approved this already, and it takes two people.',
  next: 'Ask another approver to click.',
};

export interface Click {
  readonly by: string;
  readonly name?: string;
  /** As the button that was clicked had them. */
  readonly terms?: string;
}

export function approve(ledger: Ledger, id: string, click: Click): Problem | null {
  const restart = ledger.restart(id);
  if (restart) return restart.state.kind === 'done' ? CLOSED : ALREADY_APPROVED;
  const approval = ledger.approval(id);
  if (!approval) return CLOSED;
  advance(ledger, approval);
  if (isOver(approval)) return closedOf(approval);
  if (approval.state.kind !== 'pending') return ALREADY_APPROVED;
  if (approval.consents.some(({ by }) => by === click.by)) return SECOND_APPROVER;
  const refusal = clusterRefusal(ledger) ?? scopeRefusal(ledger, approval, click);
  if (refusal) return refusal;

  approval.consents.push({ by: click.by, name: click.name, atMs: ledger.nowMs });
  ledger.audit('approved', approval, click.by, describeConsent(approval));
  if (approval.consents.length < ledger.quorum) return null;
  approval.state = { kind: 'active' };
  if (approval.scope === 'node') makeRestart(ledger, approval, approval, id);
  else if (approval.scope === 'list') advanceRollout(ledger, approval);
  else beginStanding(ledger, approval);
  return null;
}

function scopeRefusal(ledger: Ledger, approval: Approval, { terms }: Click): Problem | null {
  if (approval.scope === 'list') return null;
  if (approval.scope === 'cause')
    return standingRefusal(ledger, approval.untilMs) ?? witnessRefusal(ledger);
  const isInformed = [undefined, terms].includes(termsOf(approval));
  return (
    componentRefusal(ledger, approval.component) ??
    rateRefusal(ledger, approval, approval.emergency !== null) ??
    (isInformed ? null : (hazardBeyond(approval) ?? EMERGENCY_PENDING))
  );
}

function describeConsent(approval: Approval): string {
  if (approval.scope === 'list') return `Approved a rolling restart: ${describeRollout(approval)}.`;
  if (approval.scope === 'cause') return `Gave ${describeStanding(approval)}.`;
  const { doomed } = approval;
  return `The restart may go ahead.${doomed.length === 0 ? '' : ` Confirmed: ${wouldKill(doomed).cause}`}`;
}

function closedOf({ scope }: Approval): Problem {
  return scope === 'cause' ? STANDING_CLOSED : CLOSED;
}

/** Makes every change to an approval that follows from the ledger and the time alone. */
export function advance(ledger: Ledger, approval: Approval): void {
  endIfExpired(ledger, approval);
  if (approval.scope === 'list') advanceRollout(ledger, approval);
  if (approval.scope === 'cause') advanceStanding(ledger, approval);
}

/** Declines or stops an approval, or cancels one restart. A restart whose pod exists runs to its end. */
export function callOff(ledger: Ledger, id: string, by: string): Problem | null {
  const restart = ledger.restart(id);
  if (restart) return cancel(ledger, restart, by);
  const approval = ledger.approval(id);
  if (!approval) return CLOSED;
  if (isOver(approval)) return closedOf(approval);
  if (approval.scope === 'node') {
    endUnapproved(ledger, approval, { kind: 'declined', by });
    return null;
  }
  if (approval.state.kind === 'stopping') return null;
  const isRollout = approval.scope === 'list';
  if (isRollout)
    ledger.audit('rollout-stopped', approval, by, 'No further node will be restarted.');
  const stopped = approval.state.kind === 'pending' ? 'It was declined.' : 'It was stopped.';
  endApproval(ledger, approval, isRollout ? stopped : 'A person ended it.', by);
  for (const each of ledger.underWay(approval)) cancel(ledger, each, by);
  advance(ledger, approval);
  return null;
}

function cancel(ledger: Ledger, restart: Restart, by: string): Problem | null {
  if (restart.state.kind === 'done') return CLOSED;
  if (restart.state.kind === 'launching') return stopLaunch(ledger, restart, by);
  if (holdsSlot(restart)) {
    return {
      code: 'too-late',
      cause: 'That restart is under way and cannot be called back.',
      next: 'To hold the ones after it, run `/kubelet-check pause`.',
    };
  }
  finish(ledger, restart, { kind: 'cancelled', by });
  return null;
}

/** An error from the API server does not prove that it made no pod, so nothing more is promised. */
function stopLaunch(ledger: Ledger, restart: Restart, by: string): Problem {
  if (!restart.withdrawn) {
    restart.withdrawn = { code: 'called-off', cause: 'It was called off.', next: '' };
    ledger.audit('denied', restart, by, 'Called it off at its launch. No new pod is made for it.');
  }
  return {
    code: 'too-late',
    cause:
      'The bot will make no new pod for that restart. One that it has made already still runs.',
    next: 'Its message shows how it ends.',
  };
}
