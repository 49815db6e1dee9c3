import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type NodeProcess, RUNTIME_NAME } from '../../../core/node/node-process.ts';
import type { Problem } from '../../../core/node/problem.ts';
import { describeHarm, describeTally } from './restart-outcome.ts';
import {
  type Backlog,
  MAX_ROLLOUT_NODES,
  type Outcome,
  type RestartRequest,
  type Rollout,
  type RolloutStep,
  subjectOf,
  tallyOf,
} from './restart-request.ts';
import { plural } from '../../../core/node/units.ts';
import {
  addApproval,
  approvalRefusal,
  callOff,
  type Click,
  CLOSED,
  EMERGENCY_PENDING,
  enqueue,
  hasExpired,
  isSameNodeProcess,
  joinRequest,
  newApprovable,
  wouldKill,
} from './decisions.ts';
import { shutdownRefusal } from './gates.ts';
import type { Ledger } from './ledger.ts';
import { widthOf } from './pace.ts';

/** A rollout restarts nothing itself: it hands its approvals to a few nodes' requests at a time. */

/** With a backlog, so many of the steps that are over stay, for the message. */
const PAST_STEPS_KEPT = 10;

export interface RolloutWish {
  readonly id: string;
  readonly subjects: readonly Omit<RolloutStep, 'requestId' | 'outcome'>[];
  readonly backlog?: Pick<Backlog, 'cause' | 'component' | 'motive' | 'warnings' | 'size'>;
}

export function joinRollout(
  ledger: Ledger,
  { id, subjects, backlog }: RolloutWish,
  by: string | null,
): Rollout {
  const fresh = newApprovable(ledger, id);
  const unapproved = ledger.state.rollouts.filter(
    ({ state, approvals }) => state.kind === 'pending' && approvals.length === 0,
  );
  const same = unapproved.find(
    (other) =>
      !backlog &&
      !other.backlog &&
      other.steps.length === subjects.length &&
      other.steps.every((step, index) => {
        const subject = subjects[index] ?? step;
        return (
          isSameNodeProcess(step, subject) && isDeepStrictEqual(step.warnings, subject.warnings)
        );
      }),
  );
  const steps = subjects.map((subject) => ({ ...subject, requestId: null, outcome: null }));
  const rollout: Rollout = same ?? { ...fresh, state: { kind: 'pending' }, steps, stoppedBy: null };
  rollout.expiresAtMs = fresh.expiresAtMs;
  if (backlog) {
    rollout.backlog = {
      ...backlog,
      taken: 0,
      dropped: 0,
      droppedRestarts: 0,
      passedOver: [],
      isListDeleted: false,
    };
    // Anyone can ask, and each list is large.
    for (const older of unapproved.filter((other) => other.backlog?.cause === backlog.cause)) {
      end(ledger, older, 'A newer plan has taken its place.');
    }
  }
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
  delete rollout.shownAtMs;
  rollout.revision++;
  if (click.place) ledger.attach(rollout, click.place);
  ledger.audit('rollout-stopped', rollout, click.by, 'No further node will be restarted.');
  for (const step of rollout.steps.filter(isUnderWay)) {
    const request = ledger.request(step.requestId);
    // One whose pod has been made refuses, and runs to its end.
    if (request) callOff(ledger, request, { by: click.by });
  }
  advanceRollout(ledger, rollout);
  return null;
}

export function advanceRollout(ledger: Ledger, rollout: Rollout): void {
  if (rollout.state.kind === 'done') return;
  if (hasExpired(ledger, rollout)) return end(ledger, rollout, 'Nobody approved it in time.');
  if (rollout.state.kind === 'pending' && !rollout.stoppedBy && !rollout.withdrawn) return;
  const alarm = alarmOf(rollout);
  const outside = shutdownRefusal(ledger) ?? rollout.withdrawn;
  const reason = alarm ?? (rollout.stoppedBy ? 'It was stopped.' : outside?.cause);
  if (!reason) beginTurns(ledger, rollout);
  dropPastSteps(rollout);
  if (rollout.steps.some(isUnderWay)) return;
  const { nodes, over } = tallyOf(rollout);
  if (over === nodes) end(ledger, rollout, alarm);
  else if (reason) end(ledger, rollout, reason);
}

/** Why a node whose turn had come is not restarted after all. */
export function rolloutRefusal(ledger: Ledger, { rolloutId }: RestartRequest): Problem | null {
  const rollout = ledger.rollout(rolloutId);
  if (rollout?.stoppedBy) {
    return {
      code: 'rollout-ended',
      cause: 'The rollout was stopped.',
      next: 'Nothing was touched.',
    };
  }
  const alarm = rollout && alarmOf(rollout);
  if (!alarm) return null;
  return {
    code: 'rollout-ended',
    cause: `The rollout is over. ${alarm}`,
    next: 'Look there first.',
  };
}

/** Whether it is about to run out of steps, and its backlog has more. */
export function needsSteps({ state, steps, backlog }: Rollout): boolean {
  if (state.kind !== 'running' || !backlog || backlog.taken >= backlog.size) return false;
  return steps.filter(isWaiting).length < MAX_ROLLOUT_NODES / 2;
}

/** `list` is the whole backlog, or null if the store has lost it. */
export function addSteps(
  ledger: Ledger,
  rollout: Rollout,
  list: readonly NodeProcess[] | null,
): void {
  const { backlog } = rollout;
  if (!backlog || !needsSteps(rollout)) return;
  if (list?.length !== backlog.size) {
    const hasWork = rollout.steps.some(({ outcome }) => !outcome);
    return hasWork ? undefined : end(ledger, rollout, 'The store has lost its list of nodes.');
  }
  for (const process of list.slice(backlog.taken, backlog.taken + MAX_ROLLOUT_NODES)) {
    const { motive, warnings } = backlog;
    rollout.steps.push({ ...process, motive, warnings, requestId: null, outcome: null });
    backlog.taken++;
  }
}

function isWaiting({ requestId, outcome }: RolloutStep): boolean {
  return !requestId && !outcome;
}

function isUnderWay({ requestId, outcome }: RolloutStep): boolean {
  return !!requestId && !outcome;
}

function alarmOf({ steps }: Rollout): string | null {
  const step = steps.find(({ outcome }) => outcome && isAlarming(outcome));
  if (!step) return null;
  const harm = step.outcome?.kind === 'restarted' && describeHarm(step.outcome.unreadyPods);
  return `It stopped at \`${step.node}\`${harm ? `: ${harm}` : ''}.`;
}

/** One node goes alone until one has been restarted, so that a restart that does harm does it once. */
function beginTurns(ledger: Ledger, rollout: Rollout): void {
  const { nodes, restarted } = tallyOf(rollout);
  const width = restarted === 0 ? 1 : widthOf(ledger.policy, nodes);
  let room = width - rollout.steps.filter(isUnderWay).length;
  for (const step of rollout.steps.filter(isWaiting)) {
    if (room <= 0) return;
    begin(ledger, rollout, step);
    if (!step.outcome) room--;
  }
}

function dropPastSteps(rollout: Rollout): void {
  const { steps, backlog } = rollout;
  if (!backlog) return;
  const past = steps
    .filter(({ outcome }) => outcome && !isAlarming(outcome))
    .slice(0, -PAST_STEPS_KEPT);
  backlog.dropped += past.length;
  const passedOver = past.flatMap(({ node, outcome }) =>
    outcome?.kind === 'restarted' ? [] : node,
  );
  backlog.droppedRestarts += past.length - passedOver.length;
  backlog.passedOver = [...backlog.passedOver, ...passedOver].slice(0, MAX_ROLLOUT_NODES);
  rollout.steps = steps.filter((step) => !past.includes(step));
}

function begin(ledger: Ledger, rollout: Rollout, step: RolloutStep): void {
  const open = ledger.openRequest(step);
  // A restart of this node that was approved apart from the rollout goes first.
  if (open && open.state.kind !== 'pending') return;
  rollout.revision++;
  if (open && !isSameNodeProcess(open, step) && open.processStartMs > step.processStartMs) {
    step.outcome = { kind: 'superseded' };
  } else if (open && (open.doomed.length > 0 || open.emergency)) {
    step.outcome = {
      kind: 'refused',
      problem: open.emergency ? EMERGENCY_PENDING : wouldKill(open.doomed),
    };
  } else {
    const id = createHash('sha256').update(`${rollout.id}/${step.node}`).digest('hex').slice(0, 16);
    const request = joinRequest(ledger, step, id, null);
    Object.assign(request, {
      rolloutId: rollout.id,
      approvals: [...rollout.approvals],
      warnings: step.warnings,
    });
    request.motive ??= step.motive ?? null;
    ledger.audit('requested', request, null, 'Its turn in a rolling restart has come.');
    step.requestId = request.id;
    enqueue(ledger, request);
  }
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

/** What went wrong on one node may well go wrong on the next. */
export function isAlarming(outcome: Outcome): boolean {
  if (outcome.kind === 'restarted') return outcome.unreadyPods.length > 0;
  if (outcome.kind === 'refused') return CLUSTER_WIDE.has(outcome.problem.code);
  return outcome.kind === 'failed' || outcome.kind === 'never-ran';
}

function end(ledger: Ledger, rollout: Rollout, stopped: string | null): void {
  rollout.state = { kind: 'done', stopped, atMs: ledger.nowMs };
  rollout.revision++;
  const tally = `${describeTally(rollout)}.`;
  ledger.audit('rollout-ended', rollout, null, stopped ? `${tally} ${stopped}` : tally);
}

function nodesOf(rollout: Rollout): string {
  const { steps, backlog } = rollout;
  const names = steps.map(({ node }) => node);
  const rest = backlog ? [`${plural(backlog.size, 'more node')} with ${backlog.cause}`] : [];
  const prefix = subjectOf(rollout).component === 'runtime' ? `${RUNTIME_NAME} on ` : '';
  return prefix + [...names, ...rest].join(', ');
}
