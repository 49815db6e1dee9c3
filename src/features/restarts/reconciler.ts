import { isDeepStrictEqual } from 'node:util';
import pMap from 'p-map';
import { attempt, ProblemError } from '../../core/node/problem.ts';
import { START_TIME_DRIFT_MS } from '../../core/node/reading.ts';
import type { RawSnapshot } from '../../core/node/snapshot.ts';
import { MINUTE_MS, SECOND_MS } from '../../core/node/units.ts';
import type { Blockers } from '../../platform/alertmanager/blockers.ts';
import type { Clock } from '../../platform/system/clock.ts';
import type { Log } from '../../platform/system/log.ts';
import type { RestartCluster } from './kube/restart-cluster.ts';
import type { LedgerStore } from './ledger-store.ts';
import { LossWatch } from './loss-watch.ts';
import type { RestartTables } from './records/tables.ts';
import { isOver, type Rollout } from './rules/approval.ts';
import type { Ledger } from './rules/ledger.ts';
import type { Preflight } from './rules/observation.ts';
import { noteBlockers } from './rules/pause.ts';
import { judgeLaunched, judgeVerifying, lastChanceMs, nextObservationMs } from './rules/verify.ts';
import {
  isDue,
  isStillThere,
  launchRefusal,
  passGates,
  setBack,
  start,
  tidy,
} from './rules/queue.ts';
import {
  holdsSlot,
  isUnmeasured,
  type Launch,
  type Restart,
  type RestartState,
} from './rules/restart.ts';
import { isResting, mayPass, planRetry } from './rules/retry.ts';
import { needsRefill, refill } from './rules/rollout.ts';
import { conclude, recountConsents } from './rules/withdrawal.ts';
import type { Witness } from './witness.ts';

export interface ReconcilerParts {
  readonly ledgers: LedgerStore;
  readonly cluster: RestartCluster;
  readonly witness: Witness;
  readonly backlogs: RestartTables['backlogs'];
  /** What Alertmanager has against restarts now; null if nothing. It never fails. */
  readonly askForBlockers: () => Promise<Blockers | null>;
  /** Keeps the profiles that were taken just before a restart. */
  readonly saveProfiles: (restart: Restart, raw: RawSnapshot) => Promise<void>;
  /** Whether the person is an approver now. Throws if that cannot be told. */
  readonly stillApproves: (userId: string) => Promise<boolean>;
  /** Measures a node after its restart, so that every view knows of it. Returns when the next is due. */
  readonly measureAfter: (restart: Restart) => Promise<number | undefined>;
  readonly clock: Clock;
  readonly log: Log;
}

interface LastCheck {
  readonly preflight: Preflight;
  readonly removedApprovers: readonly string[];
  readonly hasSavedProfile: boolean;
}

/** A replica that stalled for longer than this must look at the node again before it acts. */
const PREFLIGHT_MAX_AGE_MS = 2 * MINUTE_MS;
const MEASURED_AT_ONCE = 4;
const ASK_ALERTMANAGER_EVERY_MS = 10 * SECOND_MS;

/**
 * Drives each restart from whatever state it is found in. Every step looks at the cluster and then
 * saves its result only if the restart has not moved meanwhile, so a replica can die at any point,
 * and two can run at once.
 */
export class Reconciler {
  readonly #parts: ReconcilerParts;
  readonly #losses: LossWatch;
  /** When each restart that is being verified was last observed. */
  readonly #observedAtMs = new Map<string, number>();
  #askedAlertmanagerAtMs = -Infinity;

  constructor(parts: ReconcilerParts) {
    this.#parts = parts;
    this.#losses = new LossWatch(parts.ledgers, parts.cluster, parts.witness);
  }

  /** Takes one step with every restart. Returns whether another pass is worth making soon. */
  async pass(): Promise<boolean> {
    await this.#losses.checkIfDue();
    const blockers = await this.#blockersIfDue();
    const ledger = await this.#parts.ledgers.change((now) => {
      if (blockers !== undefined) noteBlockers(now, blockers);
      return tidy(now);
    });
    const { restarts } = ledger.state;
    for (const id of this.#observedAtMs.keys()) {
      if (ledger.restart(id)?.state.kind !== 'verifying') this.#observedAtMs.delete(id);
    }
    const tried = (id: string, step: Promise<void>): Promise<void> =>
      step.catch((err: unknown) =>
        this.#parts.log.warn({ err, restartId: id }, 'a restart step will be tried again'),
      );
    // A launch outdates every pre-flight that was begun before it, so a pass makes only one.
    const next = restarts.find((restart) => isDue(restart) && !isResting(restart, ledger.nowMs));
    await Promise.all([
      next && tried(next.id, this.#admit(next, ledger)),
      ...restarts.map((restart) => tried(restart.id, this.#step(restart, ledger))),
      ...ledger.approvalsFor('list').map((each) => tried(each.id, this.#serveBacklog(each))),
    ]);
    return restarts.some((restart) => holdsSlot(restart) || isDue(restart));
  }

  /** Runs apart from the passes, since a node can take long to answer. */
  async measureRestarted(): Promise<void> {
    const measure = async (restart: Restart): Promise<void> => {
      const dueAtMs = await this.#parts.measureAfter(restart).catch(() => undefined);
      await this.#saveAfterEnd(restart, (_, done) => (done.dueAtMs = dueAtMs));
    };
    const { restarts } = (await this.#parts.ledgers.read()).state;
    await pMap(restarts.filter(isUnmeasured), measure, { concurrency: MEASURED_AT_ONCE });
  }

  /** Keeps the ledger's hold true, so that offers tell of it. Undefined if it is too early to ask. */
  async #blockersIfDue(): Promise<Blockers | null | undefined> {
    const { ledgers, askForBlockers, clock } = this.#parts;
    const isEarly =
      Math.abs(clock.nowMs() - this.#askedAlertmanagerAtMs) < ASK_ALERTMANAGER_EVERY_MS;
    if (isEarly || ledgers.policy.RESTART_APPROVERS.length === 0) return undefined;
    const blockers = await askForBlockers();
    this.#askedAlertmanagerAtMs = clock.nowMs();
    return blockers;
  }

  async #step(restart: Restart, ledger: Ledger): Promise<void> {
    const { state, launch } = restart;
    if (isResting(restart, ledger.nowMs) && state.kind !== 'done') return;
    if (!launch) return;
    if (state.kind === 'launching') return this.#launch(restart, launch, ledger);
    if (state.kind === 'done') return this.#cleanUp(restart, launch, ledger);
    return this.#watch(restart, launch);
  }

  /** Checks everything again, then takes a slot and saves the deadline in one write. */
  async #admit(restart: Restart, before: Ledger): Promise<void> {
    const checkedAtMs = this.#parts.clock.nowMs();
    const checked = await attempt(this.#checkAgain(restart, before));
    const blockers = await this.#parts.askForBlockers();
    await this.#save(restart, (ledger, current) => {
      noteBlockers(ledger, blockers);
      const outdated =
        ledger.state.launchCount !== before.state.launchCount ||
        !isDeepStrictEqual(current.consents, restart.consents) ||
        ledger.nowMs - checkedAtMs > PREFLIGHT_MAX_AGE_MS;
      if (outdated || !passGates(ledger, current)) return;
      if (!checked.ok) return setBack(ledger, current, checked.problem);
      const { preflight, removedApprovers, hasSavedProfile } = checked.value;
      current.hasSavedProfile = hasSavedProfile;
      if (recountConsents(ledger, current, removedApprovers)) start(ledger, current, preflight);
    });
  }

  async #checkAgain(restart: Restart, before: Ledger): Promise<LastCheck> {
    await this.#losses.check();
    const approval = before.approval(restart.approvalId);
    const selector = approval?.scope === 'cause' && approval.selector;
    if (selector && !(await this.#parts.cluster.isSelected(restart.node, selector))) {
      throw new ProblemError({
        code: 'out-of-scope',
        cause: `Its standing approval is for nodes with \`${selector}\`, which this one no longer is.`,
        next: 'Nothing was touched.',
      });
    }
    const purpose = restart.scope === 'node' ? 'launch' : 'turn';
    const preflight = await this.#parts.cluster.preflight(restart.node, purpose, restart.component);
    const isSame = isStillThere(restart, preflight);
    if (!isSame) await attempt(this.#losses.closeIfForgotten(restart));
    const hasSavedProfile = isSame && (await this.#keepProfiles(restart));

    const people = [...restart.consents, restart.emergency].flatMap((each) => each?.by ?? []);
    const standing = await Promise.all(people.map(this.#parts.stillApproves));
    return { preflight, hasSavedProfile, removedApprovers: people.filter((_, i) => !standing[i]) };
  }

  /** A restart matters more than its profiles, so a full store does not hold it up. */
  async #keepProfiles(restart: Restart): Promise<boolean> {
    if (restart.component === 'runtime') return false;
    const taken = await attempt(this.#parts.cluster.takeProfiles(restart.node));
    if (!taken.ok || !taken.value) return false;
    return (await attempt(this.#parts.saveProfiles(restart, taken.value))).ok;
  }

  /** An error does not prove that no pod exists, so either way the deadline is waited out. */
  async #launch(restart: Restart, launch: Launch, before: Ledger): Promise<void> {
    const notCreated = (cause: string): string => `it could not be created (${cause})`;
    let podProblem: string | null = restart.retry
      ? notCreated(restart.retry.reason)
      : 'the bot was down until its deadline had passed';
    if (this.#parts.clock.nowMs() < launch.deadlineMs) {
      const created = await attempt(this.#createPod(restart, launch, before));
      if (!created.ok && mayPass(created.problem)) {
        return this.#save(restart, (ledger, current) =>
          planRetry(ledger, current, created.problem),
        );
      }
      podProblem = created.ok ? null : notCreated(created.problem.cause);
    }
    await this.#save(restart, (_, current) => {
      delete current.retry;
      current.state = { kind: 'launched', podProblem, troubleSinceMs: null };
    });
  }

  /** The witness learns of the launch before the pod exists, and a stop counts to the last moment. */
  async #createPod(restart: Restart, launch: Launch, before: Ledger): Promise<void> {
    const { id: requestId, node: nodeName, component } = restart;
    const ledger = launchRefusal(before, requestId) ? before : await this.#parts.witness.confirm();
    const refusal = launchRefusal(ledger, requestId);
    if (refusal) throw new ProblemError(refusal);
    const { deadlineMs, namespace } = launch;
    const { installation } = ledger.state;
    const startedByMs = restart.processStartMs + START_TIME_DRIFT_MS;
    const order = { requestId, installation, nodeName, component, deadlineMs, startedByMs };
    await this.#parts.cluster.createPod(order, namespace);
  }

  async #watch(restart: Restart, launch: Launch): Promise<void> {
    const { state } = restart;
    if (state.kind !== 'launched' && state.kind !== 'verifying') return;
    const { cluster, ledgers, clock } = this.#parts;
    const nowMs = clock.nowMs();
    if (state.kind === 'verifying') {
      const lastMs = this.#observedAtMs.get(restart.id) ?? state.seenAtMs;
      if (lastMs <= nowMs && nowMs < nextObservationMs(state, lastMs, ledgers.policy)) return;
      this.#observedAtMs.set(restart.id, nowMs);
    }
    const seen = await cluster.observe(restart, launch);
    const isAnothersWork = state.kind === 'verifying' && seen.pod?.kind === 'absent';
    if (isAnothersWork) await attempt(this.#losses.closeIfForgotten(restart));
    await this.#save(restart, (ledger, current) => {
      const { policy } = ledger;
      const situation = { restart, launch, seen, nowMs, lagMs: cluster.lagMs, policy };
      const finding =
        state.kind === 'launched'
          ? judgeLaunched(state, situation)
          : judgeVerifying(state, situation);
      if ('outcome' in finding) conclude(ledger, current, finding.outcome);
      else current.state = finding.state;
    });
  }

  /** Deletes the pod at once, and again after the deadline in case a slow replica made it anew. */
  async #cleanUp(restart: Restart, launch: Launch, before: Ledger): Promise<void> {
    const { state } = restart;
    const final = before.nowMs > lastChanceMs(launch, before.policy);
    if (state.kind !== 'done' || (state.podRemoved && !final)) return;
    await this.#parts.cluster.deletePod(restart.id, launch.namespace);
    await this.#saveAfterEnd(restart, (current, done) => {
      done.podRemoved = true;
      if (final) current.launch = null;
    });
  }

  /** Gives a rollout more nodes as it needs them, and deletes its list when it is over. */
  async #serveBacklog(rollout: Rollout): Promise<void> {
    const { id, backlog } = rollout;
    const edit = (change: (ledger: Ledger, current: Rollout) => void): Promise<void> =>
      this.#parts.ledgers.change((ledger) => {
        const current = ledger.approval(id);
        if (current?.scope === 'list') change(ledger, current);
      });
    if (needsRefill(rollout)) {
      const list = await this.#parts.backlogs.get(id);
      await edit((ledger, current) => refill(ledger, current, list));
    } else if (backlog && isOver(rollout)) {
      await this.#parts.backlogs.delete(id);
      await edit((_, current) => (current.backlog = null));
    }
  }

  #saveAfterEnd(
    { id }: Restart,
    edit: (current: Restart, done: RestartState & { kind: 'done' }) => void,
  ): Promise<void> {
    return this.#parts.ledgers.change((ledger) => {
      const current = ledger.restart(id);
      if (current?.state.kind === 'done') edit(current, current.state);
    });
  }

  /** Edits the restart only if it is still as it was when the step began. */
  #save(seen: Restart, edit: (ledger: Ledger, current: Restart) => void): Promise<void> {
    return this.#parts.ledgers.change((ledger) => {
      const current = ledger.restart(seen.id);
      if (current && isDeepStrictEqual(current.state, seen.state)) edit(ledger, current);
    });
  }
}
