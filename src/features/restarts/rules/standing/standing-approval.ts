// The approval of a cause until a date. It makes a restart whenever a node proves to be due.
import { componentOf } from '../../../../core/node/node-process.ts';
import { badCommand, type Problem, ProblemError } from '../../../../core/node/problem.ts';
import { DAY_MS, formatDuration, MINUTE_MS } from '../../../../core/node/units.ts';
import { RESTARTS_OFF } from '../../../../platform/access/access.ts';
import { isOver, isUnapproved, type StandingApproval } from '../approval.ts';
import { CLOCK_TOLERANCE_MS, isAhead } from '../clock-jump.ts';
import { endAloud, endApproval } from '../endings.ts';
import { alertsRefusal, clusterRefusal, componentRefusal, shutdownRefusal } from '../gates.ts';
import { hazardBeyond, termsOf } from '../hazards.ts';
import type { Ledger } from '../ledger.ts';
import { isOutdated, makeRestart, newApproval, roomOf } from '../making.ts';
import { emergencyAdvice, type RestartTarget } from '../restart-command.ts';
import type { ShownProcess } from '../restart.ts';

const MAX_STANDING = 20;
const EXPIRY_NOTICE_MS = 2 * DAY_MS;
/** An API server that is starting refuses everyone for a moment. */
const UNWITNESSED_MAX_MS = 10 * MINUTE_MS;

export type StandingWish = Pick<
  StandingApproval,
  'cause' | 'title' | 'component' | 'selector' | 'untilMs' | 'leftOut' | 'unforeseen' | 'plan'
> & { readonly nodes: number };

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

/** Why it starts nothing now. It never queues a restart for later, since the evidence would age. */
export function standingHoldup(ledger: Ledger, target?: RestartTarget): Problem | null {
  const { cluster } = ledger.state;
  const closed = {
    code: 'outside-window',
    cause: 'No maintenance window is open.',
    next: target ? emergencyAdvice(cluster, target) : 'Restarts go on in the next one.',
  };
  return (
    clusterRefusal(ledger) ??
    witnessRefusal(ledger) ??
    (ledger.opensAtMs > ledger.nowMs ? closed : alertsRefusal(ledger))
  );
}

export function isInForce(ledger: Ledger, approval: StandingApproval): boolean {
  return (
    approval.state.kind === 'active' && isInTerm(ledger, approval) && !outlawed(ledger, approval)
  );
}

function isInTerm({ nowMs }: Ledger, { untilMs, consents }: StandingApproval): boolean {
  return nowMs < untilMs && !consents.some(({ atMs }) => isAhead(atMs, nowMs));
}

/** The operator may have changed the settings since it was given. */
function outlawed(ledger: Ledger, { untilMs, component }: StandingApproval): Problem | null {
  if (ledger.policy.RESTART_APPROVERS.length === 0) return RESTARTS_OFF;
  const { unwitnessedSinceMs: sinceMs = Infinity } = ledger.state;
  if (ledger.nowMs - sinceMs >= UNWITNESSED_MAX_MS) return witnessRefusal(ledger);
  return (
    standingRefusal(ledger, untilMs - CLOCK_TOLERANCE_MS) ?? componentRefusal(ledger, component)
  );
}

/** Throws the reason if it may not be asked for. */
export function openStanding(
  ledger: Ledger,
  { nodes, ...wish }: StandingWish,
  id: string,
  by: string,
): StandingApproval {
  const refusal =
    shutdownRefusal(ledger) ??
    standingRefusal(ledger, wish.untilMs) ??
    witnessRefusal(ledger) ??
    componentRefusal(ledger, wish.component);
  if (refusal) throw new ProblemError(refusal);
  const approval: StandingApproval = {
    ...newApproval(ledger, id, nodes, by),
    ...wish,
    scope: 'cause',
    isExpiryTold: false,
    asked: null,
  };
  for (const other of rivalsOf(ledger, approval).filter(isUnapproved)) {
    endApproval(ledger, other, 'A newer request has taken its place.');
  }
  if (ledger.standingApprovals.filter((each) => !isOver(each)).length >= MAX_STANDING) {
    throw badCommand(
      `This cluster has ${MAX_STANDING} standing approvals, which is the most.`,
      'End some. `/kubelet-check auto-restart` lists them.',
    );
  }
  ledger.state.approvals.push(approval);
  ledger.audit('requested', approval, by, `Asked for ${describeStanding(approval)}.`);
  return approval;
}

/** For one that has just become active. */
export function beginStanding(ledger: Ledger, approval: StandingApproval): void {
  for (const other of rivalsOf(ledger, approval)) {
    endApproval(ledger, other, 'A newer standing approval has taken its place.');
  }
  // Whoever approves for less than the notice's time knows when that ends.
  approval.isExpiryTold = approval.untilMs - ledger.nowMs <= EXPIRY_NOTICE_MS;
}

/** The others for the same leak and selector. */
function rivalsOf(ledger: Ledger, { id, cause, selector }: StandingApproval): StandingApproval[] {
  return ledger.standingApprovals.filter(
    (other) => other.id !== id && other.cause === cause && other.selector === selector,
  );
}

export function advanceStanding(ledger: Ledger, approval: StandingApproval): void {
  if (!isInTerm(ledger, approval)) return endInTime(ledger, approval);
  delete approval.outOfTermSinceMs;
  if (approval.state.kind !== 'active') return;
  const refusal = outlawed(ledger, approval);
  if (refusal) return endAloud(ledger, approval, refusal.cause);
  const leftMs = approval.untilMs - ledger.nowMs;
  // A notice that a jump of the clock set off must not stand in for the real one.
  if (leftMs > EXPIRY_NOTICE_MS + CLOCK_TOLERANCE_MS) approval.isExpiryTold = false;
  if (!approval.isExpiryTold && leftMs <= EXPIRY_NOTICE_MS) {
    approval.isExpiryTold = true;
    ledger.state.notices.push({ kind: 'expiring', approvalId: approval.id, atMs: ledger.nowMs });
  }
}

/**
 * Ends it quietly where its date came as people were told that it would. Otherwise the clock has
 * jumped or the bot was down: it does nothing for now, and ends aloud if the time stays so.
 */
function endInTime(ledger: Ledger, approval: StandingApproval): void {
  const { nowMs } = ledger;
  const { untilMs, isExpiryTold, state } = approval;
  const reason =
    nowMs >= untilMs
      ? 'It has reached its date.'
      : "The bot's clock has gone back to before it was given.";
  const isForeseen = isExpiryTold && Math.abs(nowMs - untilMs) < CLOCK_TOLERANCE_MS;
  if (state.kind !== 'active' || isForeseen) return endApproval(ledger, approval, reason);
  approval.outOfTermSinceMs ??= nowMs;
  if (Math.abs(nowMs - approval.outOfTermSinceMs) >= CLOCK_TOLERANCE_MS)
    endAloud(ledger, approval, reason);
}

/** Queues a restart of a process that has just proven to be due, if it may. Returns whether it did. */
export function restartDue(
  ledger: Ledger,
  approval: StandingApproval,
  shown: ShownProcess,
  id: string,
): boolean {
  const canAct =
    isInForce(ledger, approval) && !standingHoldup(ledger) && roomOf(ledger, approval) > 0;
  const isCovered =
    shown.diagnosis?.leak?.cause === approval.cause && componentOf(shown) === approval.component;
  if (!canAct || !isCovered || hazardBeyond(shown) || isOutdated(ledger, shown)) return false;
  const own = ledger.pendingApproval(shown);
  if (ledger.openRestart(shown) || (own && termsOf(own))) return false;
  const restart = makeRestart(ledger, approval, shown, id);
  ledger.audit('requested', restart, null, `It is due. ${shown.diagnosis?.text}`);
  return true;
}

export function describeStanding({ id, cause, selector, untilMs }: StandingApproval): string {
  const where = selector === null ? '' : ` on nodes with ${selector}`;
  return `standing approval ${id}, for ${cause}${where} until ${new Date(untilMs).toISOString()}`;
}
