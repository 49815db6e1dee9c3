import type { Clock } from '../clock.ts';
import { START_TIME_DRIFT_MS } from '../cluster/reading.ts';
import type { Log } from '../log.ts';
import { type Problem, attempt } from '../problem.ts';
import { DAY_MS, MINUTE_MS, formatBytes } from '../units.ts';
import { hasExpired, isSameSubject, updateDoomed, wouldKill } from './decisions.ts';
import { lapseRefusal, rateRefusal, shutdownRefusal, waitOf } from './gates.ts';
import type { Ledger, LedgerBook } from './ledger.ts';
import { judgeLaunched, judgeVerifying, lastChanceMs } from './proof.ts';
import { type Approvable, type Launch, type Request, holdsSlot } from './request.ts';
import { advanceRollout } from './rollout.ts';
import type { Inspection, Site } from './site.ts';

/** A replica that stalled for longer than this must look at the node again before it acts. */
const INSPECTION_MAX_AGE_MS = 2 * MINUTE_MS;
const LINGER_MS = 5 * MINUTE_MS;

/**
 * Drives each request from whatever state it is found in. Every step looks at the cluster and then
 * saves its result only if the request has not moved meanwhile, so a replica can die at any point,
 * and two can run at once.
 */
export class Reconciler {
  readonly #book: LedgerBook;
  readonly #site: Site;
  readonly #clock: Clock;
  readonly #log: Log;

  constructor(book: LedgerBook, site: Site, clock: Clock, log: Log) {
    this.#book = book;
    this.#site = site;
    this.#clock = clock;
    this.#log = log;
  }

  /** Takes one step with every request. Returns whether another pass is worth making soon. */
  async pass(): Promise<boolean> {
    const ledger = await this.#book.change(tidy);
    const step = (request: Request): Promise<void> =>
      this.#step(request, ledger).catch((error: unknown) =>
        this.#log.warn({ err: error, restartId: request.id }, 'a restart step will be tried again'),
      );
    await Promise.all(ledger.state.requests.map(step));
    return ledger.state.requests.some((request) => holdsSlot(request) || isDue(request));
  }

  async #step(request: Request, ledger: Ledger): Promise<void> {
    const { state, launch } = request;
    if (isDue(request)) return this.#admit(request, ledger.state.launchCount);
    if (!launch) return;
    if (state.kind === 'launching') return this.#launch(request, launch);
    if (state.kind === 'done') return this.#cleanUp(request, launch, ledger);
    return this.#watch(request, launch);
  }

  /** Checks everything again, then takes a slot and saves the deadline in one write. */
  async #admit(request: Request, launchCount: number): Promise<void> {
    const inspectedAtMs = this.#clock.nowMs();
    const inspected = await attempt(this.#site.inspect(request.node, 'launch'));
    const isFit = inspected.ok && isSameSubject(request, inspected.value.subject);
    const hasSavedProfile = isFit && (await this.#site.saveEvidence(request.node));
    await this.#save(request, (ledger, current) => {
      const outdated =
        ledger.state.launchCount !== launchCount ||
        ledger.nowMs - inspectedAtMs > INSPECTION_MAX_AGE_MS;
      if (outdated || !passGates(ledger, current)) return;
      current.hasSavedProfile = hasSavedProfile;
      if (inspected.ok) start(ledger, current, inspected.value);
      else refuse(ledger, current, inspected.problem);
    });
  }

  /** An error does not prove that no pod exists, so either way the deadline is waited out. */
  async #launch(request: Request, { deadlineMs, namespace }: Launch): Promise<void> {
    const startedByMs = request.processStartMs + START_TIME_DRIFT_MS;
    const order = { requestId: request.id, nodeName: request.node, deadlineMs, startedByMs };
    let snag: string | null = 'the bot was down until its deadline had passed';
    if (this.#clock.nowMs() < deadlineMs) {
      const created = await attempt(this.#site.createPod(order, namespace));
      snag = created.ok ? null : `it could not be created (${created.problem.cause})`;
    }
    await this.#save(request, (ledger, current) =>
      ledger.move(current, { kind: 'launched', snag, troubleSinceMs: null }),
    );
  }

  async #watch(request: Request, launch: Launch): Promise<void> {
    const { state } = request;
    if (state.kind !== 'launched' && state.kind !== 'verifying') return;
    const nowMs = this.#clock.nowMs();
    const seen = await this.#site.observe(request, launch);
    await this.#save(request, (ledger, current) => {
      const situation = {
        request,
        launch,
        seen,
        nowMs,
        lagMs: this.#site.lagMs,
        policy: ledger.policy,
      };
      const finding =
        state.kind === 'launched'
          ? judgeLaunched(state, situation)
          : judgeVerifying(state, situation);
      if ('outcome' in finding) ledger.finish(current, finding.outcome);
      else ledger.move(current, finding.state);
    });
  }

  /** Deletes the pod at once, and again after the deadline in case a slow replica made it anew. */
  async #cleanUp(request: Request, launch: Launch, before: Ledger): Promise<void> {
    const { state } = request;
    const final = before.nowMs > lastChanceMs(launch, before.policy);
    if (state.kind !== 'done' || (state.podRemoved && !final)) return;
    await this.#site.deletePod(request.id, launch.namespace);
    await this.#save(request, (_, current) => {
      current.state = { ...state, podRemoved: true };
      if (final) current.launch = null;
    });
  }

  /** Edits the request only if it is still as it was when the step began. */
  #save(seen: Request, edit: (ledger: Ledger, current: Request) => void): Promise<void> {
    return this.#book.change((ledger) => {
      const current = ledger.request(seen.id);
      if (current && JSON.stringify(current.state) === JSON.stringify(seen.state))
        edit(ledger, current);
    });
  }
}

function isDue({ state }: Request): boolean {
  return state.kind === 'queued' && state.wait === null;
}

/** All that follows from the ledger and the time alone. */
function tidy(ledger: Ledger): Ledger {
  const { state, nowMs, policy } = ledger;
  for (const request of state.requests) {
    if (hasExpired(ledger, request)) ledger.finish(request, { kind: 'expired' });
    if (request.state.kind === 'queued') passGates(ledger, request);
  }
  for (const rollout of state.rollouts) advanceRollout(ledger, rollout);

  // A message that is still being posted needs a moment to attach itself. One that cannot be
  // updated is given up after a day.
  const isTold = (item: Approvable, atMs: number): boolean =>
    nowMs - atMs > (item.shownRevision >= item.revision ? LINGER_MS : DAY_MS);
  state.requests = state.requests.filter(
    (r) => r.state.kind !== 'done' || r.launch !== null || !isTold(r, r.state.atMs),
  );
  state.rollouts = state.rollouts.filter(
    (r) => r.state.kind !== 'done' || !isTold(r, r.state.atMs),
  );
  const memoryMs = Math.max(DAY_MS, policy.RESTART_COOLDOWN);
  state.launches = state.launches.filter(({ atMs }) => nowMs - atMs < memoryMs);
  return ledger;
}

/** Ends a queued request or notes what it waits for. Returns whether it may go now. */
function passGates(ledger: Ledger, request: Request): boolean {
  const refusal =
    shutdownRefusal(ledger) ??
    lapseRefusal(ledger) ??
    rateRefusal(ledger, request.node, request.emergency !== null);
  if (refusal) refuse(ledger, request, refusal);
  else ledger.move(request, { kind: 'queued', wait: waitOf(ledger, request) });
  return isDue(request);
}

function refuse(ledger: Ledger, request: Request, problem: Problem): void {
  ledger.finish(
    request,
    problem.code === 'unknown-node' ? { kind: 'node-gone' } : { kind: 'refused', problem },
  );
}

function start(ledger: Ledger, request: Request, inspection: Inspection): void {
  const { subject, doomed, rssBytes, readyPods } = inspection;
  if (!isSameSubject(request, subject)) return ledger.finish(request, { kind: 'superseded' });
  if (request.rolloutId && doomed.length > 0) return refuse(ledger, request, wouldKill(doomed));
  if (updateDoomed(ledger, request, doomed)) return;
  const { nowMs: atMs, policy, state } = ledger;
  const deadlineMs = atMs + policy.RESTART_TIMEOUT;
  request.launch = { atMs, deadlineMs, namespace: policy.RESTART_NAMESPACE, rssBytes, readyPods };
  state.launches.push({ id: request.id, node: request.node, atMs });
  state.launchCount++;
  ledger.move(request, { kind: 'launching' });
  const approvers = request.approvals.map(({ by }) => by).join(' and ');
  const text = `Restarting the kubelet at ${formatBytes(rssBytes)} of RSS, approved in Slack by ${approvers}.`;
  ledger.audit('started', request, null, text);
}
