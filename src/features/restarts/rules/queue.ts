import { theProgram } from '../../../core/node/node-process.ts';
import type { Problem } from '../../../core/node/problem.ts';
import { type Approvable, isDelegated, type RestartRequest } from './restart-request.ts';
import { DAY_MS, formatBytes, MINUTE_MS } from '../../../core/node/units.ts';
import { unshown } from './warning.ts';
import { forgetTheFuture, isAhead } from './clock-jump.ts';
import { CLOSED, hasExpired, hazardBeyond, isSameNodeProcess, updateHazards } from './decisions.ts';
import {
  alertsRefusal,
  clusterRefusal,
  componentRefusal,
  lapseRefusal,
  rateRefusal,
  shutdownRefusal,
  waitOf,
} from './gates.ts';
import type { Ledger } from './ledger.ts';
import type { Inspection } from './observation.ts';
import { endRetry, mayPass, outOfPatience, planRetry } from './retry.ts';
import { advanceRollout, rolloutRefusal } from './rollout.ts';
import { grantHoldup, grantOver, grantRefusal } from './standing/granted-requests.ts';
import { advanceGrant } from './standing/grants.ts';

/** How long an ended request stays, so that a message that is still being posted can attach itself. */
const LINGER_MS = 5 * MINUTE_MS;
/** How long the bot goes on trying to update the messages of an ended request. */
const UPDATE_FOR_MS = DAY_MS;

/** So many launches are kept however old, since a clock that jumps ahead makes all look old. */
const LAUNCHES_ALWAYS_KEPT = 50;

export function isDue({ state }: RestartRequest): boolean {
  return state.kind === 'queued' && state.wait === null;
}

/** Makes every change that follows from the ledger and the time alone. */
export function tidy(ledger: Ledger): Ledger {
  const { state, nowMs, policy } = ledger;
  forgetTheFuture(ledger);
  for (const request of state.requests) {
    if (hasExpired(ledger, request)) ledger.finish(request, { kind: 'expired' });
    if (request.state.kind === 'queued') passGates(ledger, request);
  }
  for (const rollout of state.rollouts) advanceRollout(ledger, rollout);
  for (const grant of state.grants) advanceGrant(ledger, grant);

  const canForget = (item: Approvable, endedAtMs: number): boolean =>
    nowMs - endedAtMs > (item.shownRevision >= item.revision ? LINGER_MS : UPDATE_FOR_MS);
  // No message shows one of thousands of steps, so it need not linger for one.
  const isUnseen = (request: RestartRequest): boolean =>
    request.places.length === 0 &&
    request.shownRevision >= request.revision &&
    !!(request.grant ?? ledger.rollout(request.rolloutId)?.backlog);
  state.requests = state.requests.filter(
    (r) =>
      r.state.kind !== 'done' ||
      r.launch !== null ||
      r.alarm === 'due' ||
      !(isUnseen(r) || canForget(r, r.state.atMs)),
  );
  state.rollouts = state.rollouts.filter(
    (r) =>
      r.state.kind !== 'done' || r.backlog?.isListDeleted === false || !canForget(r, r.state.atMs),
  );
  state.grants = state.grants.filter(
    (g) =>
      g.state.kind !== 'done' ||
      !canForget(g, g.state.atMs) ||
      (g.notices.length > 0 && nowMs - g.state.atMs <= UPDATE_FOR_MS),
  );
  const memoryMs = Math.max(DAY_MS, policy.RESTART_COOLDOWN);
  state.launches = state.launches.filter(
    ({ atMs }, index, all) => nowMs - atMs < memoryMs || index >= all.length - LAUNCHES_ALWAYS_KEPT,
  );
  return ledger;
}

/** Ends a queued request or notes what it waits for. Returns whether it may go now. */
export function passGates(ledger: Ledger, request: RestartRequest): boolean {
  const refusal =
    shutdownRefusal(ledger) ??
    request.withdrawn ??
    componentRefusal(ledger, request.component) ??
    grantRefusal(ledger, request) ??
    lapseRefusal(ledger, request) ??
    rolloutRefusal(ledger, request) ??
    rateRefusal(ledger, request, request.emergency !== null);
  if (refusal) refuse(ledger, request, refusal);
  else ledger.move(request, { kind: 'queued', wait: waitOf(ledger, request) });
  if (!isDue(request)) endRetry(request);
  return isDue(request);
}

/** Has a queued request wait for a failure to pass, or ends it. */
export function setBack(ledger: Ledger, request: RestartRequest, problem: Problem): void {
  const refusal = mayPass(problem)
    ? outOfPatience(ledger, planRetry(ledger, request, problem))
    : problem;
  if (refusal) refuse(ledger, request, refusal);
}

export function refuse(ledger: Ledger, request: RestartRequest, problem: Problem): void {
  ledger.finish(
    request,
    problem.code === 'unknown-node' ? { kind: 'node-gone' } : { kind: 'refused', problem },
  );
}

/** Whether the node and its kubelet are still what was approved. */
export function isStillThere(request: RestartRequest, { kubelet }: Inspection): boolean {
  return isSameNodeProcess(request, { ...kubelet, component: request.component });
}

/** Takes a slot and sets the deadline, unless the node is no longer what was approved. */
export function start(ledger: Ledger, request: RestartRequest, inspection: Inspection): void {
  const { rssBytes, readyPods } = inspection;
  if (!isStillThere(request, inspection)) return ledger.finish(request, { kind: 'superseded' });
  const failure = unshown(inspection.warnings, request.warnings).find((w) => w.failure)?.failure;
  if (failure && mayPass(failure)) return setBack(ledger, request, failure);
  const news = hazardBeyond(inspection, request);
  if (news && isDelegated(request)) return refuse(ledger, request, news);
  if (news) return updateHazards(ledger, request, inspection);

  const { nowMs: atMs, policy, state } = ledger;
  const deadlineMs = atMs + policy.RESTART_TIMEOUT;
  request.launch = { atMs, deadlineMs, namespace: policy.RESTART_NAMESPACE, rssBytes, readyPods };
  state.launches.push({ id: request.id, node: request.node, atMs });
  state.launchCount++;
  endRetry(request);
  ledger.move(request, { kind: 'launching' });
  const approvers = request.approvals.map(({ by, name }) => (name ? `@${name}` : by)).join(' and ');
  const why = request.motive?.leak ? ` Cause: ${request.motive.leak.title}.` : '';
  const authority = request.grant
    ? `under standing approval ${request.grant.id}, given in Slack`
    : 'approved in Slack';
  const size = rssBytes === null ? '' : ` at ${formatBytes(rssBytes)} of RSS`;
  const text = `Restarting ${theProgram(request)}${size}, ${authority} by ${approvers}.${why}`;
  ledger.audit('started', request, null, text);
}

/** Why no pod may be made now for a request that has its slot. It is asked before every try. */
export function launchRefusal(ledger: Ledger, id: string): Problem | null {
  const request = ledger.request(id);
  if (request?.state.kind !== 'launching') return CLOSED;
  if (isAhead(request.launch?.atMs ?? 0, ledger.nowMs)) {
    return {
      code: 'clock-jump',
      cause: "The bot's clock has jumped since the pre-flight.",
      next: '',
    };
  }
  const stop =
    request.withdrawn ??
    clusterRefusal(ledger) ??
    rolloutRefusal(ledger, request) ??
    grantOver(ledger, request);
  if (stop || !request.retry) return stop;
  // The first try follows the gates at once. By a later one, an alert may fire or a window have closed.
  return request.grant ? grantHoldup(ledger) : alertsRefusal(ledger);
}
