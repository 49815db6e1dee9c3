import { START_TIME_DRIFT_MS } from '../../../core/node/reading.ts';
import { SECOND_MS } from '../../../core/node/units.ts';
import type { RestartPolicy } from '../../../platform/config/types.ts';
import type { RestartObservation } from './observation.ts';
import { freedLittle } from './restart-outcome.ts';
import type { Launch, Outcome, Restart, RestartState } from './restart.ts';

type Launched = Extract<RestartState, { kind: 'launched' }>;
type Overdue = Launched & { troubleSinceMs: number };
type Verifying = Extract<RestartState, { kind: 'verifying' }>;

export interface VerifyInput {
  readonly restart: Restart;
  readonly launch: Launch;
  readonly seen: RestartObservation;
  /** When the observation began: all that it saw is at least this recent, bar the lag. */
  readonly nowMs: number;
  readonly lagMs: number;
  readonly policy: RestartPolicy;
}

export type VerifyStep = { readonly state: Launched | Verifying } | { readonly outcome: Outcome };

/** Until this moment the pod could still fire, on a node whose clock is behind. */
export function lastChanceMs(launch: Launch, policy: RestartPolicy): number {
  return launch.deadlineMs + policy.RESTART_CLOCK_SKEW;
}

/** The kubelet's figures for the runtime are cached, and can be this old. */
const RUNTIME_FIGURES_AGE_MS = 15 * SECOND_MS;

/** How far apart a node is observed while it is verified. Each time, its pods are listed. */
const LOOK_PAUSE_MS = { settling: 10 * SECOND_MS, longest: 5 * SECOND_MS };

/** No success can be found before the pods have settled. After that, the pauses grow with the wait. */
export function nextObservationMs(
  state: Verifying,
  lastLookMs: number,
  policy: RestartPolicy,
): number {
  const settledAtMs = state.seenAtMs + policy.RESTART_SETTLE;
  return lastLookMs < settledAtMs
    ? Math.min(lastLookMs + LOOK_PAUSE_MS.settling, settledAtMs)
    : lastLookMs + Math.min((lastLookMs - settledAtMs) / 2, LOOK_PAUSE_MS.longest);
}

/** Waits for a new process. */
export function judgeLaunched(state: Launched, situation: VerifyInput): VerifyStep {
  const { restart, launch, seen, nowMs, policy } = situation;
  if (seen.node === 'gone') return { outcome: { kind: 'node-gone' } };
  const earlierProblem = seen.pod?.kind === 'ran' ? null : state.podProblem;
  const podProblem = seen.pod && 'reason' in seen.pod ? seen.pod.reason : earlierProblem;
  const newStartMs = newStartOf(restart, seen);
  if (newStartMs !== null) {
    return {
      state: { kind: 'verifying', newStartMs, seenAtMs: nowMs, podProblem, troubleSinceMs: null },
    };
  }
  const troubleSinceMs = state.troubleSinceMs ?? nowMs;
  if (nowMs <= lastChanceMs(launch, policy)) {
    return {
      state: { ...state, podProblem, troubleSinceMs: seen.reading ? null : troubleSinceMs },
    };
  }
  const judge = restart.component === 'runtime' ? judgeOverdueRuntime : judgeOverdue;
  return judge({ ...state, podProblem, troubleSinceMs }, situation);
}

/** A kubelet tells its own, and its pod's status may never come. For a runtime only the pod can. */
function newStartOf(restart: Restart, seen: RestartObservation): number | null {
  if (restart.component !== 'runtime') return startedAfter(restart.processStartMs, seen);
  return seen.pod?.kind === 'ran' ? (seen.pod.newStartMs ?? null) : null;
}

/**
 * With containerd dead, the pod's status stays as it was. So only a node that stays Ready shows that
 * a pod which seems not to have started really did not.
 */
function judgeOverdueRuntime(state: Overdue, situation: VerifyInput): VerifyStep {
  const { seen } = situation;
  const { pod } = seen;
  if (pod?.kind === 'blocked') {
    return pod.isSuperseded ? { outcome: { kind: 'superseded' } } : neverRan(state);
  }
  if (isPatient(state.troubleSinceMs, situation)) return { state };
  if (seen.node !== 'ready') return failure(seen, 'containerd did not come back');
  const hasNotRun = pod && pod.kind !== 'ran' && (pod.kind !== 'absent' || state.podProblem);
  return hasNotRun
    ? neverRan(state)
    : failure(seen, 'the restart pod may have run, and reported no new containerd');
}

/** The pod can no longer fire, and there is no new process. */
function judgeOverdue(state: Overdue, situation: VerifyInput): VerifyStep {
  const { launch, seen, policy } = situation;
  const { reading, pod } = seen;
  const oldOneLives = !!reading?.processStartMs && reading.atMs > lastChanceMs(launch, policy);
  if (oldOneLives && pod && pod.kind !== 'ran') return neverRan(state);
  if (isPatient(state.troubleSinceMs, situation)) return { state };
  return failure(
    seen,
    oldOneLives
      ? 'the kubelet is still the old process, though the restart pod may have run'
      : 'the kubelet did not come back',
  );
}

function neverRan({ podProblem }: Launched): VerifyStep {
  const reason = podProblem ?? 'the kubelet did not start it in time';
  return { outcome: { kind: 'never-ran', reason } };
}

/** The start time of the process that answered, if that is a later one. */
function startedAfter(knownStartMs: number, { reading }: RestartObservation): number | null {
  const startMs = reading?.processStartMs ?? 0;
  return startMs > knownStartMs + START_TIME_DRIFT_MS ? startMs : null;
}

/** Waits for the Lease, the node and its pods. Ready alone proves nothing: it may never have cleared. */
export function judgeVerifying(state: Verifying, situation: VerifyInput): VerifyStep {
  const { restart, launch, seen } = situation;
  if (seen.node === 'gone') return { outcome: { kind: 'node-gone' } };
  const isRuntime = restart.component === 'runtime';
  if (startedAfter(state.newStartMs, seen) !== null) {
    const what = isRuntime
      ? 'the kubelet has restarted too'
      : 'the new kubelet has restarted again';
    return failure(seen, `${what}, and may be crashing`);
  }
  const fault = faultOf(state, seen, isRuntime ? 'the kubelet' : 'the new kubelet');
  const statuses = launch.readyPods.map(({ uid }) => seen.workloads?.get(uid));
  const troubleSinceMs =
    fault || statuses.includes('not-ready') ? (state.troubleSinceMs ?? situation.nowMs) : null;
  if (
    isSettling(state, situation) ||
    (troubleSinceMs !== null && isPatient(troubleSinceMs, situation))
  ) {
    return { state: { ...state, troubleSinceMs } };
  }
  return fault ? failure(seen, fault) : { outcome: successOf(state, situation) };
}

function isSettling(
  { seenAtMs }: Verifying,
  { launch, seen, nowMs, policy }: VerifyInput,
): boolean {
  const figures = { rssBeforeBytes: launch.rssBytes, rssAfterBytes: seen.runtimeRssBytes ?? null };
  const mayBeStale = freedLittle(figures) && nowMs < seenAtMs + RUNTIME_FIGURES_AGE_MS;
  return mayBeStale || nowMs < seenAtMs + policy.RESTART_SETTLE;
}

function faultOf(
  { newStartMs }: Verifying,
  seen: RestartObservation,
  kubelet: string,
): string | null {
  if (!seen.reading) return `${kubelet} stopped answering`;
  // Both times are the node's. The margin rules out the old process's last renewal.
  if ((seen.leaseRenewedAtMs ?? 0) <= newStartMs + START_TIME_DRIFT_MS) {
    return `${kubelet} has not renewed the node's Lease`;
  }
  if (seen.node === 'not-ready') return 'the node is not Ready';
  return seen.workloads && seen.pod ? null : "the node's pods could not be read";
}

function successOf(state: Verifying, { restart, launch, seen }: VerifyInput): Outcome {
  // A pod that was created without trouble and is gone now was most likely tidied away after it ran.
  const neverFired =
    seen.pod?.kind === 'blocked' || (seen.pod?.kind === 'absent' && state.podProblem !== null);
  if (neverFired) return { kind: 'superseded' };
  const namesOf = (...statuses: readonly (string | undefined)[]): string[] =>
    launch.readyPods
      .filter(({ uid }) => statuses.includes(seen.workloads?.get(uid)))
      .map(({ name }) => name);
  // The kubelet's own start time is the better figure when the bot looked late, if the clocks agree.
  const startedInMs = state.newStartMs + START_TIME_DRIFT_MS - launch.atMs;
  return {
    kind: 'restarted',
    rssBeforeBytes: launch.rssBytes,
    rssAfterBytes:
      (restart.component === 'runtime' ? seen.runtimeRssBytes : seen.reading?.rssBytes) ?? null,
    backInMs: Math.min(state.seenAtMs - launch.atMs, startedInMs > 0 ? startedInMs : Infinity),
    pods: launch.readyPods.length,
    unreadyPods: namesOf('not-ready', 'failed'),
    departedPods: namesOf(undefined),
  };
}

/** Counted from when the bot saw the trouble, so that its own downtime condemns no node. */
function isPatient(troubleSinceMs: number, { nowMs, policy, lagMs }: VerifyInput): boolean {
  return nowMs - troubleSinceMs <= policy.RESTART_TIMEOUT + lagMs;
}

/** A spot node that is being taken away goes silent through no fault of the restart. */
function failure(seen: RestartObservation, reason: string): VerifyStep {
  if (seen.node === 'leaving') return { outcome: { kind: 'node-gone' } };
  const blind = 'the API server could not be reached, so nothing is known of the kubelet';
  return { outcome: { kind: 'failed', reason: seen.node === null ? blind : reason } };
}
