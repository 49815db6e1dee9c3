import { START_TIME_DRIFT_MS } from '../model/reading.ts';
import type { Launch, Outcome, RequestState, RestartRequest } from '../model/restart-request.ts';
import type { RestartPolicy } from '../model/settings.ts';
import type { RestartObservation } from './observation.ts';

type Launched = Extract<RequestState, { kind: 'launched' }>;
type Verifying = Extract<RequestState, { kind: 'verifying' }>;

export interface ProofInput {
  readonly request: RestartRequest;
  readonly launch: Launch;
  readonly seen: RestartObservation;
  /** When the observation began: all that it saw is at least this recent, bar the lag. */
  readonly nowMs: number;
  readonly lagMs: number;
  readonly policy: RestartPolicy;
}

export type ProofStep = { readonly state: Launched | Verifying } | { readonly outcome: Outcome };

/** Until this moment the pod could still fire, on a node whose clock is behind. */
export function lastChanceMs(launch: Launch, policy: RestartPolicy): number {
  return launch.deadlineMs + policy.RESTART_CLOCK_SKEW;
}

/** Waits for a new process. It judges by the kubelet, since the pod's status may never come. */
export function judgeLaunched(state: Launched, situation: ProofInput): ProofStep {
  const { request, launch, seen, nowMs, policy } = situation;
  if (seen.node === 'gone') return { outcome: { kind: 'node-gone' } };
  const earlierProblem = seen.pod?.kind === 'ran' ? null : state.podProblem;
  const podProblem = seen.pod && 'reason' in seen.pod ? seen.pod.reason : earlierProblem;
  const newStartMs = startedAfter(request.processStartMs, seen);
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
  return judgeOverdue({ ...state, podProblem, troubleSinceMs }, situation);
}

/** The pod can no longer fire, and there is no new process. */
function judgeOverdue(
  state: Launched & { troubleSinceMs: number },
  situation: ProofInput,
): ProofStep {
  const { launch, seen, policy } = situation;
  const { reading, pod } = seen;
  const oldOneLives = !!reading?.processStartMs && reading.atMs > lastChanceMs(launch, policy);
  if (oldOneLives && pod && pod.kind !== 'ran') {
    const reason = state.podProblem ?? 'the kubelet did not start it in time';
    return { outcome: { kind: 'never-ran', reason } };
  }
  if (isPatient(state.troubleSinceMs, situation)) return { state };
  return failure(
    seen,
    oldOneLives
      ? 'the kubelet is still the old process, though the restart pod may have run'
      : 'the kubelet did not come back',
  );
}

/** The start time of the process that answered, if that is a later one. */
function startedAfter(knownStartMs: number, { reading }: RestartObservation): number | null {
  const startMs = reading?.processStartMs ?? 0;
  return startMs > knownStartMs + START_TIME_DRIFT_MS ? startMs : null;
}

/** Waits for the Lease, the node and its pods. Ready alone proves nothing: it may never have cleared. */
export function judgeVerifying(state: Verifying, situation: ProofInput): ProofStep {
  const { launch, seen, nowMs, policy } = situation;
  if (seen.node === 'gone') return { outcome: { kind: 'node-gone' } };
  if (startedAfter(state.newStartMs, seen) !== null) {
    return failure(seen, 'the new kubelet has restarted again, and may be crashing');
  }
  const fault = faultOf(state, seen);
  const statuses = launch.readyPods.map(({ uid }) => seen.workloads?.get(uid));
  const troubleSinceMs =
    fault || statuses.includes('not-ready') ? (state.troubleSinceMs ?? nowMs) : null;
  const settling = nowMs < state.seenAtMs + policy.RESTART_SETTLE;
  if (settling || (troubleSinceMs !== null && isPatient(troubleSinceMs, situation))) {
    return { state: { ...state, troubleSinceMs } };
  }
  return fault ? failure(seen, fault) : { outcome: successOf(state, situation) };
}

function faultOf({ newStartMs }: Verifying, seen: RestartObservation): string | null {
  if (!seen.reading) return 'the new kubelet stopped answering';
  // Both times are the node's. The margin rules out the old process's last renewal.
  if ((seen.leaseRenewedAtMs ?? 0) <= newStartMs + START_TIME_DRIFT_MS) {
    return "the new kubelet has not renewed the node's Lease";
  }
  if (seen.node === 'not-ready') return 'the node is not Ready';
  return seen.workloads && seen.pod ? null : "the node's pods could not be read";
}

function successOf(state: Verifying, { launch, seen }: ProofInput): Outcome {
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
    rssAfterBytes: seen.reading?.rssBytes ?? launch.rssBytes,
    backInMs: Math.min(state.seenAtMs - launch.atMs, startedInMs > 0 ? startedInMs : Infinity),
    pods: launch.readyPods.length,
    unreadyPods: namesOf('not-ready', 'failed'),
    departedPods: namesOf(undefined),
  };
}

/** Counted from when the bot saw the trouble, so that its own downtime condemns no node. */
function isPatient(troubleSinceMs: number, { nowMs, policy, lagMs }: ProofInput): boolean {
  return nowMs - troubleSinceMs <= policy.RESTART_TIMEOUT + lagMs;
}

/** A spot node that is being taken away goes silent through no fault of the restart. */
function failure(seen: RestartObservation, reason: string): ProofStep {
  if (seen.node === 'leaving') return { outcome: { kind: 'node-gone' } };
  const blind = 'the API server could not be reached, so nothing is known of the kubelet';
  return { outcome: { kind: 'failed', reason: seen.node === null ? blind : reason } };
}
