import { theProgram } from '../../../core/node/node-process.ts';
import type { Problem } from '../../../core/node/problem.ts';
import { DAY_MS, formatBytes, MINUTE_MS } from '../../../core/node/units.ts';
import { type Approval, isOver } from './approval.ts';
import { forgetTheFuture, isAhead } from './clock-jump.ts';
import { advance, CLOSED } from './decisions.ts';
import { finish } from './endings.ts';
import {
  alertsRefusal,
  clusterRefusal,
  componentRefusal,
  lapseRefusal,
  rateRefusal,
  shutdownRefusal,
  waitOf,
} from './gates.ts';
import { hazardBeyond, unshown } from './hazards.ts';
import type { Ledger } from './ledger.ts';
import type { Preflight } from './observation.ts';
import { updateHazards } from './one-node.ts';
import { isSameNodeProcess, type Restart } from './restart.ts';
import { mayPass, outOfPatience, planRetry } from './retry.ts';
import { standingHoldup } from './standing/standing-approval.ts';
import { consentRefusal } from './withdrawal.ts';

/** What is over stays this long, so that its messages catch up even after an outage of Slack. */
const KEPT_MS = DAY_MS;
/** Beyond this many, what is over stays only for a moment. The whole ledger is rewritten at each change. */
const MAX_KEPT = 20;
const ALWAYS_KEPT_MS = 5 * MINUTE_MS;

/** So many launches are kept however old, since a clock that jumps ahead makes all look old. */
const LAUNCHES_ALWAYS_KEPT = 50;

export function isDue({ state }: Restart): boolean {
  return state.kind === 'queued' && state.wait === null;
}

/** Makes every change that follows from the ledger and the time alone. */
export function tidy(ledger: Ledger): Ledger {
  forgetTheFuture(ledger);
  for (const notice of ledger.state.notices) notice.atMs ??= ledger.nowMs;
  for (const restart of ledger.state.restarts) {
    if (restart.state.kind === 'queued') passGates(ledger, restart);
  }
  for (const approval of ledger.state.approvals) advance(ledger, approval);
  forgetThePast(ledger);
  return ledger;
}

function forgetThePast(ledger: Ledger): void {
  const { state, nowMs, policy } = ledger;
  const ageOf = (item: Approval | Restart): number =>
    'atMs' in item.state ? nowMs - item.state.atMs : 0;
  const newestOf = <T extends Approval | Restart>(over: T[]): T[] =>
    over
      .filter((item) => ageOf(item) <= KEPT_MS)
      .toSorted((a, b) => ageOf(a) - ageOf(b))
      .slice(0, MAX_KEPT);

  const approvals = newestOf(state.approvals.filter(isOver));
  state.approvals = state.approvals.filter(
    (each) => !isOver(each) || approvals.includes(each) || ageOf(each) <= ALWAYS_KEPT_MS,
  );
  const restarts = newestOf(state.restarts.filter((each) => each.state.kind === 'done'));
  state.restarts = state.restarts.filter(
    (each) =>
      each.state.kind !== 'done' ||
      each.launch ||
      restarts.includes(each) ||
      ledger.approval(each.id),
  );
  const memoryMs = Math.max(DAY_MS, policy.RESTART_COOLDOWN);
  state.launches = state.launches.filter(
    ({ atMs }, index, all) => nowMs - atMs < memoryMs || index >= all.length - LAUNCHES_ALWAYS_KEPT,
  );
}

/** Ends a queued restart or notes what it waits for. Returns whether it may go now. */
export function passGates(ledger: Ledger, restart: Restart): boolean {
  const refusal =
    shutdownRefusal(ledger) ??
    componentRefusal(ledger, restart.component) ??
    consentRefusal(ledger, restart) ??
    (restart.scope === 'cause' ? standingHoldup(ledger, restart) : null) ??
    lapseRefusal(ledger, restart) ??
    rateRefusal(ledger, restart, restart.emergency !== null);
  if (refusal) refuse(ledger, restart, refusal);
  else restart.state = { kind: 'queued', wait: waitOf(ledger, restart) };
  if (!isDue(restart)) delete restart.retry;
  return isDue(restart);
}

/** Has a queued restart wait for a failure to pass, or ends it. */
export function setBack(ledger: Ledger, restart: Restart, problem: Problem): void {
  const refusal = mayPass(problem)
    ? outOfPatience(ledger, planRetry(ledger, restart, problem))
    : problem;
  if (refusal) refuse(ledger, restart, refusal);
}

function refuse(ledger: Ledger, restart: Restart, problem: Problem): void {
  const isGone = problem.code === 'unknown-node';
  finish(ledger, restart, isGone ? { kind: 'node-gone' } : { kind: 'refused', problem });
}

/** Whether the node and its kubelet are still what was approved. */
export function isStillThere(restart: Restart, { kubelet }: Preflight): boolean {
  return isSameNodeProcess(restart, { ...kubelet, component: restart.component });
}

/** Takes a slot and sets the deadline, unless the node is no longer what was approved. */
export function start(ledger: Ledger, restart: Restart, preflight: Preflight): void {
  const { rssBytes, readyPods } = preflight;
  if (!isStillThere(restart, preflight)) return finish(ledger, restart, { kind: 'superseded' });
  const failure = unshown(preflight.warnings, restart.warnings).find((w) => w.failure)?.failure;
  if (failure && mayPass(failure)) return setBack(ledger, restart, failure);
  const news = hazardBeyond(preflight, restart);
  if (news && restart.scope !== 'node') return refuse(ledger, restart, news);
  if (news) return updateHazards(ledger, restart.id, preflight);

  const { nowMs: atMs, policy, state } = ledger;
  const deadlineMs = atMs + policy.RESTART_TIMEOUT;
  restart.launch = { atMs, deadlineMs, namespace: policy.RESTART_NAMESPACE, rssBytes, readyPods };
  state.launches.push({ id: restart.id, node: restart.node, atMs });
  state.launchCount++;
  delete restart.retry;
  restart.state = { kind: 'launching' };
  const approvers = restart.consents.map(({ by, name }) => (name ? `@${name}` : by)).join(' and ');
  const why = restart.diagnosis?.leak ? ` Cause: ${restart.diagnosis.leak.title}.` : '';
  const authority =
    restart.scope === 'cause'
      ? `under standing approval ${restart.approvalId}, given in Slack`
      : 'approved in Slack';
  const size = rssBytes === null ? '' : ` at ${formatBytes(rssBytes)} of RSS`;
  const text = `Restarting ${theProgram(restart)}${size}, ${authority} by ${approvers}.${why}`;
  ledger.audit('started', restart, null, text);
}

/** Why no pod may be made now for a restart that has its slot. It is asked before every try. */
export function launchRefusal(ledger: Ledger, id: string): Problem | null {
  const restart = ledger.restart(id);
  if (restart?.state.kind !== 'launching') return CLOSED;
  if (isAhead(restart.launch?.atMs ?? 0, ledger.nowMs)) {
    return {
      code: 'clock-jump',
      cause: "The bot's clock has jumped since the pre-flight.",
      next: '',
    };
  }
  const stop = consentRefusal(ledger, restart) ?? clusterRefusal(ledger);
  if (stop || !restart.retry) return stop;
  // The first try follows the gates at once. By a later one, an alert may fire or a window have closed.
  return restart.scope === 'cause' ? standingHoldup(ledger) : alertsRefusal(ledger);
}
