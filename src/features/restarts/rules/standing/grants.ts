import { badCommand, type Problem, ProblemError } from '../../../../core/node/problem.ts';
import {
  DAY_MS,
  formatBytes,
  formatDuration,
  MINUTE_MS,
  plural,
} from '../../../../core/node/units.ts';
import { RESTARTS_OFF } from '../../../../platform/access/access.ts';
import { CLOCK_TOLERANCE_MS, isAhead } from '../clock-jump.ts';
import {
  addApproval,
  APPROVAL_VOID,
  approvalRefusal,
  type Click,
  hasExpired,
  newApprovable,
  quorumOf,
} from '../decisions.ts';
import { componentRefusal, shutdownRefusal } from '../gates.ts';
import type { Grant, GrantScope } from '../grant.ts';
import { Ledger } from '../ledger.ts';
import { describeHarm, freedLittle, restartFigures } from '../restart-outcome.ts';
import type { Outcome, RestartRequest } from '../restart-request.ts';
import { DUE } from './due.ts';

/** The life of a standing approval. Like a rollout, it only hands its approvals to requests. */

const MAX_GRANTS = 20;
const EXPIRY_NOTICE_MS = 2 * DAY_MS;
const LATEST_KEPT = 3;
/** An API server that is starting refuses everyone for a moment. */
const UNWITNESSED_MAX_MS = 10 * MINUTE_MS;

export const GRANT_CLOSED: Problem = {
  code: 'request-closed',
  cause: 'That standing approval is over, or nobody approved it in time.',
  next: '`/kubelet-check auto-restart` lists those that stand.',
};

/** Why no standing approval may last until then. */
export function standingRefusal({ policy, nowMs }: Ledger, untilMs: number): Problem | null {
  const maxMs = policy.RESTART_STANDING_MAX;
  if (maxMs === 0) {
    return {
      code: 'standing-off',
      cause: 'Standing approvals are off, so every restart takes a click.',
      next: 'An operator can allow them with `RESTART_STANDING_MAX`.',
    };
  }
  if (untilMs - nowMs <= maxMs) return null;
  return {
    code: 'standing-too-long',
    cause: `A standing approval lasts ${formatDuration(maxMs)} at most.`,
    next: 'Choose an earlier date, and renew it then.',
  };
}

/** Without a witness, a store that is rolled back could revive one that a person had ended. */
export function witnessRefusal({ state, policy }: Ledger): Problem | null {
  if (state.unwitnessedSinceMs === undefined) return null;
  return {
    code: 'no-witness',
    cause: `The bot may not keep its Lease in \`${policy.RESTART_NAMESPACE}\`, and a standing approval is not safe without it.`,
    next: 'Restarts by a click still work. `kubelet-check doctor` names the right to add.',
  };
}

export function isInForce(ledger: Ledger, grant: Grant): boolean {
  return grant.state.kind === 'active' && isInTerm(ledger, grant);
}

function isInTerm({ nowMs }: Ledger, { untilMs, approvals }: Grant): boolean {
  return nowMs < untilMs && !approvals.some(({ atMs }) => isAhead(atMs, nowMs));
}

export function offerGrant(ledger: Ledger, scope: GrantScope, id: string, by: string): Grant {
  const grants = ledger.state.grants;
  const refusal =
    shutdownRefusal(ledger) ??
    standingRefusal(ledger, scope.untilMs) ??
    witnessRefusal(ledger) ??
    componentRefusal(ledger, scope.component);
  if (refusal) throw new ProblemError(refusal);
  for (const other of grants.filter((each) => isSameScope(each, scope))) {
    const isUnapproved = other.state.kind === 'pending' && other.approvals.length === 0;
    if (isUnapproved) endGrant(ledger, other, 'A newer request has taken its place.');
  }
  if (grants.filter(({ state }) => state.kind !== 'done').length >= MAX_GRANTS) {
    throw badCommand(
      `This cluster has ${MAX_GRANTS} standing approvals, which is the most.`,
      'End some. `/kubelet-check auto-restart` lists them.',
    );
  }
  const grant: Grant = {
    ...newApprovable(ledger, id),
    ...scope,
    requestedBy: by,
    state: { kind: 'pending' },
    restarts: 0,
    freedBytes: 0,
    latest: [],
    notices: [],
    isExpiryTold: false,
    asked: null,
  };
  grants.push(grant);
  ledger.audit('requested', grant, by, `Asked for ${describeScope(grant)}.`);
  return grant;
}

export function approveGrant(ledger: Ledger, grant: Grant, click: Click): Problem | null {
  advanceGrant(ledger, grant);
  if (grant.state.kind === 'done') return GRANT_CLOSED;
  const refusal =
    approvalRefusal(ledger, grant, click.by) ??
    standingRefusal(ledger, grant.untilMs) ??
    witnessRefusal(ledger);
  if (refusal) return refusal;
  if (!addApproval(ledger, grant, click, `Gave ${describeScope(grant)}.`)) return null;
  for (const other of ledger.state.grants) {
    const isReplaced = other !== grant && isSameScope(other, grant);
    if (isReplaced) endGrant(ledger, other, 'A newer standing approval has taken its place.');
  }
  grant.state = { kind: 'active' };
  // Whoever approves for less than the notice's time knows when that ends.
  grant.isExpiryTold = grant.untilMs - ledger.nowMs <= EXPIRY_NOTICE_MS;
  return null;
}

/** Its requests that have not been launched end with it. */
export function endGrant(
  ledger: Ledger,
  grant: Grant,
  reason: string,
  by: string | null = null,
): void {
  if (grant.state.kind === 'done') return;
  grant.state = { kind: 'done', reason, by, atMs: ledger.nowMs };
  grant.notices = [];
  grant.revision++;
  ledger.audit('grant-ended', grant, by, `${reason} It made ${plural(grant.restarts, 'restart')}.`);
}

/** `removed` are people who are no longer approvers. */
export function recountGrant(ledger: Ledger, grant: Grant, removed: readonly string[]): void {
  const standing = grant.approvals.filter(({ by }) => !removed.includes(by));
  if (grant.state.kind !== 'active') return;
  if (standing.length < quorumOf(ledger)) stop(ledger, grant, APPROVAL_VOID.cause);
}

/** Makes every change that follows from the time, the settings and how its restarts have ended. */
export function advanceGrant(ledger: Ledger, grant: Grant): void {
  const { nowMs } = ledger;
  for (const request of ledger.state.requests) {
    if (request.grant?.id !== grant.id || request.grant.isCounted) continue;
    if (request.state.kind !== 'done') continue;
    request.grant.isCounted = true;
    count(ledger, grant, request, request.state.outcome);
  }
  if (hasExpired(ledger, grant)) endGrant(ledger, grant, 'Nobody approved it in time.');
  if (!isInTerm(ledger, grant)) return endInTime(ledger, grant);
  delete grant.outOfTermSinceMs;
  if (grant.state.kind !== 'active') return;
  const refusal = outlawed(ledger, grant);
  if (refusal) return stop(ledger, grant, refusal.cause);
  // A notice that a jump of the clock set off must not stand in for the real one.
  if (grant.untilMs - nowMs > EXPIRY_NOTICE_MS + CLOCK_TOLERANCE_MS) grant.isExpiryTold = false;
  if (!grant.isExpiryTold && grant.untilMs - nowMs <= EXPIRY_NOTICE_MS) {
    grant.isExpiryTold = true;
    grant.notices.push({ id: ++grant.revision, kind: 'expiring' });
  }
}

/**
 * Ends it quietly where its date came as people were told that it would. Otherwise the clock has
 * jumped or the bot was down: it does nothing for now, and stops aloud if the time stays so.
 */
function endInTime(ledger: Ledger, grant: Grant): void {
  const { nowMs } = ledger;
  const reason =
    nowMs >= grant.untilMs
      ? 'It has reached its date.'
      : "The bot's clock has gone back to before it was given.";
  const isForeseen = grant.isExpiryTold && Math.abs(nowMs - grant.untilMs) < CLOCK_TOLERANCE_MS;
  if (grant.state.kind !== 'active' || isForeseen) return endGrant(ledger, grant, reason);
  grant.outOfTermSinceMs ??= nowMs;
  if (Math.abs(nowMs - grant.outOfTermSinceMs) >= CLOCK_TOLERANCE_MS) stop(ledger, grant, reason);
}

/** The operator may have changed the settings since it was given. */
function outlawed(ledger: Ledger, { untilMs, component }: Grant): Problem | null {
  if (ledger.policy.RESTART_APPROVERS.length === 0) return RESTARTS_OFF;
  const { unwitnessedSinceMs: sinceMs = Infinity } = ledger.state;
  if (ledger.nowMs - sinceMs >= UNWITNESSED_MAX_MS) return witnessRefusal(ledger);
  return (
    standingRefusal(ledger, untilMs - CLOCK_TOLERANCE_MS) ?? componentRefusal(ledger, component)
  );
}

function count(ledger: Ledger, grant: Grant, { node }: RestartRequest, outcome: Outcome): void {
  if (outcome.kind === 'restarted') {
    grant.restarts++;
    grant.freedBytes += Math.max(
      0,
      (outcome.rssBeforeBytes ?? 0) - (outcome.rssAfterBytes ?? Infinity),
    );
    const entry = { node, atMs: ledger.nowMs, figures: restartFigures(outcome) };
    grant.latest = [...grant.latest, entry].slice(-LATEST_KEPT);
    grant.revision++;
  }
  if (grant.state.kind !== 'active') return;
  if (outcome.kind === 'refused' && outcome.problem.code === APPROVAL_VOID.code) {
    return stop(ledger, grant, APPROVAL_VOID.cause);
  }
  const trouble = troubleWith(outcome);
  if (trouble) suspendGrant(ledger, grant, `The restart of \`${node}\` ${trouble}.`);
}

export function suspendGrant(ledger: Ledger, grant: Grant, reason: string): void {
  grant.state = { kind: 'suspended', reason };
  grant.notices = [{ id: ++grant.revision, kind: 'stopped', reason }];
  ledger.audit('grant-suspended', grant, null, reason);
}

function troubleWith(outcome: Outcome): string | null {
  if (outcome.kind === 'failed') return 'failed';
  if (outcome.kind === 'never-ran') return `never ran: ${outcome.reason}`;
  if (outcome.kind !== 'restarted') return null;
  if (outcome.unreadyPods.length > 0) return `did harm: ${describeHarm(outcome.unreadyPods)}`;
  const { rssBeforeBytes: before, rssAfterBytes: after } = outcome;
  if (before === null || after === null) return 'is not known to have freed anything';
  const isLittle = freedLittle(outcome) || before - after < DUE.minFreedBytes / 2;
  return isLittle ? `freed little: RSS ${formatBytes(before)} → ${formatBytes(after)}` : null;
}

/** People rely on it, so they are told when it ends early by itself. */
function stop(ledger: Ledger, grant: Grant, reason: string): void {
  endGrant(ledger, grant, reason);
  grant.notices = [{ id: ++grant.revision, kind: 'stopped', reason }];
}

function isSameScope(a: GrantScope, b: GrantScope): boolean {
  return a.cause === b.cause && a.selector === b.selector;
}

function describeScope({ id, cause, selector, untilMs }: Grant): string {
  const where = selector === null ? '' : ` on nodes with ${selector}`;
  return `standing approval ${id}, for ${cause}${where} until ${new Date(untilMs).toISOString()}`;
}
