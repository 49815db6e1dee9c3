import { componentOf, type NodeProcess, processOf } from '../../../core/node/node-process.ts';
import type { Problem } from '../../../core/node/problem.ts';
import { isSameProcess } from '../../../core/node/reading.ts';
import {
  type Approvable,
  type DoomedPod,
  holdsSlot,
  isDelegated,
  type MessageRef,
  type RestartRequest,
  termsOf,
} from './restart-request.ts';
import { someOf } from '../../../core/node/units.ts';
import { describeWarning, unshown, warning } from './warning.ts';
import { isAhead } from './clock-jump.ts';
import { clusterRefusal, componentRefusal, rateRefusal, waitOf } from './gates.ts';
import type { Ledger } from './ledger.ts';
import { endRetry } from './retry.ts';

/** What people can do to a request. Each edits a ledger, and returns the reason if it refuses. */

export const CLOSED: Problem = {
  code: 'request-closed',
  cause: 'That restart request is over: it was carried out, called off or has expired.',
  next: 'Check the node again for a fresh button. `/kubelet-check history` shows what happened.',
};

const ALREADY_APPROVED: Problem = {
  code: 'already-approved',
  cause: 'That restart is approved already, so your click changed nothing.',
  next: 'Its message shows how it is going.',
};

/** Whether a runtime is still the same is for the script on its host to find out. */
export function isSameNodeProcess(a: NodeProcess, b: NodeProcess): boolean {
  if (a.uid !== b.uid || componentOf(a) !== componentOf(b)) return false;
  return a.component === 'runtime' || isSameProcess(a.processStartMs, b.processStartMs);
}

export function newApprovable(ledger: Ledger, id: string): Approvable {
  const expiresAtMs = ledger.nowMs + ledger.policy.RESTART_REQUEST_TTL;
  return { id, approvals: [], expiresAtMs, places: [], revision: 0, shownRevision: 0 };
}

/** A pending request that is not in the ledger yet. */
export function newRequest(ledger: Ledger, process: NodeProcess, id: string): RestartRequest {
  return {
    ...newApprovable(ledger, id),
    ...processOf(process),
    state: { kind: 'pending' },
    requestedBy: null,
    motive: null,
    emergency: null,
    doomed: [],
    warnings: [],
    rolloutId: null,
    hasSavedProfile: false,
    launch: null,
  };
}

/** The process's open request: the one that there is, or else a new one with this id. */
export function joinRequest(
  ledger: Ledger,
  process: NodeProcess,
  id: string,
  by: string | null,
): RestartRequest {
  const open = ledger.openRequest(process);
  if (open && holdsSlot(open)) return open;
  if (open && !isSameNodeProcess(open, process)) ledger.finish(open, { kind: 'superseded' });
  else if (open && hasExpired(ledger, open)) ledger.finish(open, { kind: 'expired' });
  else if (open) return open;
  const request = { ...newRequest(ledger, process, id), requestedBy: by };
  ledger.state.requests.push(request);
  return request;
}

/** Opens or joins the node's request, and gives it what the draft's pre-flight found. */
export function openFromDraft(ledger: Ledger, draft: RestartRequest, by: string): RestartRequest {
  const request = joinRequest(ledger, draft, draft.id, by);
  if (holdsSlot(request)) return request;
  request.motive = draft.motive ?? request.motive;
  // Asking again keeps the button alive, but must not keep an old first approval alive.
  if (request.approvals.length === 0 && !request.emergency) {
    request.expiresAtMs = ledger.nowMs + ledger.policy.RESTART_REQUEST_TTL;
  }
  // A delegated request is left to the reconciler, which skips the node rather than ask again.
  if (!isDelegated(request)) updateHazards(ledger, request, draft);
  return request;
}

/** A draft is of no use once it has expired, or a later kubelet on its node has a request. */
export function isUsable(ledger: Ledger, draft: RestartRequest): boolean {
  const open = ledger.openRequest(draft);
  const isReplaced =
    !!open && !isSameNodeProcess(open, draft) && open.processStartMs > draft.processStartMs;
  return !hasExpired(ledger, draft) && !isReplaced;
}

export function hasExpired(
  ledger: Ledger,
  item: Approvable & { state: { kind: string } },
): boolean {
  if (item.state.kind !== 'pending') return false;
  const shownAtMs = item.expiresAtMs - ledger.policy.RESTART_REQUEST_TTL;
  return ledger.nowMs >= item.expiresAtMs || isAhead(shownAtMs, ledger.nowMs);
}

export const EMERGENCY_PENDING: Problem = {
  code: 'emergency-pending',
  cause:
    'An emergency restart of this node, which would not wait for a window or a cooldown, needs approval.',
  next: 'Approve it in its own message, which gives the reason.',
};

export type Hazards = Pick<RestartRequest, 'doomed' | 'warnings'>;

export const NO_HAZARDS: Hazards = { doomed: [], warnings: [] };

/** The first hazard that whoever saw `shown` has not accepted. */
export function hazardBeyond(found: Hazards, shown: Hazards): Problem | null {
  const isNew = ({ name }: DoomedPod): boolean => !shown.doomed.some((old) => old.name === name);
  if (found.doomed.some(isNew)) return wouldKill(found.doomed);
  const [first] = unshown(found.warnings, shown.warnings);
  return first ? hazard(describeWarning(first)) : null;
}

export function hazard(cause: string): Problem {
  return {
    code: 'hazard',
    cause,
    next: 'Only a person who is shown this can accept it: check the node.',
  };
}

/** Approvals do not cover a hazard that nobody was shown, so a new one takes them back. */
export function updateHazards(ledger: Ledger, request: RestartRequest, found: Hazards): void {
  const news = hazardBeyond(found, request);
  request.doomed = found.doomed;
  request.warnings = found.warnings.map(({ text, names }) => ({ text, names }));
  if (!news || request.approvals.length === 0) return;
  ledger.audit('denied', request, null, `${news.cause} It needs approving again.`);
  askAgain(ledger, request);
}

export function wouldKill(doomed: readonly DoomedPod[]): Problem {
  return {
    code: 'would-kill-pods',
    cause: `The new kubelet would kill ${someOf(doomed.map(({ name }) => `\`${name}\``))}.`,
    next: 'Check the node again: restarting it anyway takes a confirmation that lists these pods.',
  };
}

/** Whoever approved a restart at its proper time has not approved one now. */
export function declareEmergency(
  ledger: Ledger,
  request: RestartRequest,
  by: string,
  reason: string,
): void {
  // A standing approval covers no emergency. Its restart is next in line anyway.
  if (request.emergency || request.grant) return;
  request.emergency = { by, reason };
  ledger.audit('emergency', request, by, reason);
  askAgain(ledger, request);
}

export const APPROVAL_VOID: Problem = {
  code: 'approval-void',
  cause: 'An approver has since lost that right, or it now takes two.',
  next: 'It needs approving again.',
};

/** Approvers and quorum may have changed while it waited. Returns whether it is still approved. */
export function recountApprovals(
  ledger: Ledger,
  request: RestartRequest,
  removed: readonly string[],
): boolean {
  const standing = request.approvals.filter(({ by }) => !removed.includes(by));
  const isEmergencyVoid = !!request.emergency && removed.includes(request.emergency.by);
  if (standing.length >= quorumOf(ledger) && !isEmergencyVoid) {
    request.approvals = standing;
    return true;
  }
  if (isDelegated(request)) {
    ledger.finish(request, { kind: 'refused', problem: APPROVAL_VOID });
    return false;
  }
  ledger.audit('denied', request, null, `${APPROVAL_VOID.cause} ${APPROVAL_VOID.next}`);
  if (isEmergencyVoid) request.emergency = null;
  const others = request.warnings.filter(({ text }) => text !== APPROVAL_VOID.cause);
  request.warnings = [warning(APPROVAL_VOID.cause), ...others];
  askAgain(ledger, request);
  if (!isEmergencyVoid) request.approvals = standing;
  return false;
}

export function quorumOf({ policy }: Ledger): number {
  return policy.RESTART_SECOND_APPROVER ? 2 : 1;
}

export function askAgain(ledger: Ledger, request: RestartRequest): void {
  if (request.approvals.length > 0) request.wasApproved = true;
  request.approvals = [];
  endRetry(request);
  request.expiresAtMs = ledger.nowMs + ledger.policy.RESTART_REQUEST_TTL;
  request.revision++;
  ledger.move(request, { kind: 'pending' });
}

export interface Click {
  readonly by: string;
  readonly name?: string;
  /** As the button that was clicked had them. */
  readonly terms?: string;
  readonly place?: MessageRef;
}

export function approveRequest(
  ledger: Ledger,
  request: RestartRequest,
  click: Click,
): Problem | null {
  const isInformed = [undefined, click.terms].includes(termsOf(request));
  const unseen = hazardBeyond(request, NO_HAZARDS) ?? EMERGENCY_PENDING;
  const refusal =
    approvalRefusal(ledger, request, click.by) ??
    componentRefusal(ledger, request.component) ??
    rateRefusal(ledger, request, request.emergency !== null) ??
    (isInformed ? null : unseen);
  if (refusal) return refusal;
  const note = request.doomed.length === 0 ? '' : ` Confirmed: ${wouldKill(request.doomed).cause}`;
  if (addApproval(ledger, request, click, `The restart may go ahead.${note}`))
    enqueue(ledger, request);
  return null;
}

export function enqueue(ledger: Ledger, request: RestartRequest): void {
  ledger.move(request, { kind: 'queued', wait: null });
  ledger.move(request, { kind: 'queued', wait: waitOf(ledger, request) });
}

export function approvalRefusal(
  ledger: Ledger,
  item: Approvable & { state: { kind: string } },
  by: string,
): Problem | null {
  if (item.state.kind === 'done' || hasExpired(ledger, item)) return CLOSED;
  if (item.state.kind !== 'pending') return ALREADY_APPROVED;
  if (!item.approvals.some((approval) => approval.by === by)) return clusterRefusal(ledger);
  return {
    code: 'second-approver',
    cause: 'You have approved this already, and it takes two people.',
    next: 'Ask another approver to click.',
  };
}

/** Returns whether that was the last approval needed. */
export function addApproval(ledger: Ledger, item: Approvable, click: Click, text: string): boolean {
  item.approvals.push({ by: click.by, name: click.name, atMs: ledger.nowMs });
  item.revision++;
  if (click.place) ledger.attach(item, click.place);
  ledger.audit('approved', item, click.by, text);
  return item.approvals.length >= quorumOf(ledger);
}

/** Declines a pending request, or cancels one that is approved and still waiting. */
export function callOff(
  ledger: Ledger,
  request: RestartRequest,
  { by, place }: Click,
): Problem | null {
  if (request.state.kind === 'done') return CLOSED;
  if (request.state.kind === 'launching') return stopLaunch(ledger, request, by);
  if (holdsSlot(request)) {
    return {
      code: 'too-late',
      cause: 'That restart is under way and cannot be called back.',
      next: 'To hold the ones after it, run `/kubelet-check pause`.',
    };
  }
  if (place) ledger.attach(request, place);
  ledger.finish(request, { kind: request.state.kind === 'pending' ? 'declined' : 'cancelled', by });
  return null;
}

/** An error from the API server does not prove that it made no pod, so nothing more is promised. */
function stopLaunch(ledger: Ledger, request: RestartRequest, by: string): Problem {
  if (!request.withdrawn) {
    request.withdrawn = { code: 'called-off', cause: 'It was called off.', next: '' };
    ledger.audit('denied', request, by, 'Called it off at its launch. No new pod is made for it.');
  }
  return {
    code: 'too-late',
    cause:
      'The bot will make no new pod for that restart. One that it has made already still runs.',
    next: 'Its message shows how it ends.',
  };
}
