import { createHash } from 'node:crypto';
import type { NodeProcess, Restartable } from '../../../core/node/node-process.ts';
import type { Problem } from '../../../core/node/problem.ts';
import type { Blockers } from '../../../platform/alertmanager/blockers.ts';
import type { Warning } from './warning.ts';

export interface Approval {
  readonly by: string;
  readonly name?: string;
  readonly atMs: number;
}

/** A message about a request or a rollout, and the ways to reach it. */
export interface MessageRef {
  readonly channel: string;
  readonly ts: string | null;
  readonly responseUrl: string | null;
  /** How often `responseUrl` has been used. */
  responseUses?: number;
  /** Who clicked there, and so gets the outcome in a DM if the message is out of reach. */
  readonly userId: string | null;
  /** A check's summary is left as it is when its request ends without an approval. */
  readonly isSummary?: boolean;
}

/** What requests and rollouts share: people approve them, and messages follow them. */
export interface Approvable {
  readonly id: string;
  approvals: Approval[];
  /** Only while pending. */
  expiresAtMs: number;
  places: MessageRef[];
  /** Counts the changes that its messages should show. */
  revision: number;
  shownRevision: number;
  /** Set once its approvals no longer count, to the reason. It then makes no new pod. */
  withdrawn?: Problem;
}

/** What the check that led to a request had found. */
export interface Motive {
  readonly finding: string;
  readonly kubeletVersion: string | null;
  /** Set where this version still has the bug. */
  readonly upgradeTo: string | null;
  /** Set where it had found a leak. `cure` is what ends it, where an upgrade does not. */
  readonly leak?: { readonly title: string; readonly cure: string | null; readonly cause?: string };
}

export interface RestartRequest extends Approvable, NodeProcess {
  state: RequestState;
  requestedBy: string | null;
  motive: Motive | null;
  emergency: { readonly by: string; readonly reason: string } | null;
  /** The pods that the new kubelet would kill. Approving means having confirmed just these. */
  doomed: DoomedPod[];
  /** Approving means having accepted these, and no others. */
  warnings: readonly Warning[];
  rolloutId: string | null;
  /** The standing approval that it rests on. `isCounted` once that has taken note of its outcome. */
  grant?: { readonly id: string; isCounted: boolean };
  hasSavedProfile: boolean;
  /** Saved before the pod is created; null as long as no pod can exist. */
  launch: Launch | null;
  /** Set while a failure that may pass keeps it from starting. */
  retry?: Retry;
  /** Set once approvals have been taken back. Its summaries were rewritten, and must follow on. */
  wasApproved?: boolean;
  /** Whether people have been told that it failed. */
  alarm?: 'due' | 'sent';
}

export interface Retry {
  readonly sinceMs: number;
  readonly nextAtMs: number;
  readonly reason: string;
}

export interface DoomedPod {
  /** `namespace/name` */
  readonly name: string;
  readonly reason: string;
}

export interface Launch {
  readonly atMs: number;
  readonly deadlineMs: number;
  readonly namespace: string;
  /** Null for a runtime whose memory the kubelet does not report. */
  readonly rssBytes: number | null;
  readonly readyPods: readonly ReadyPod[];
}

export interface ReadyPod {
  readonly uid: string;
  /** `namespace/name` */
  readonly name: string;
  /** The controller that keeps it running. Absent for a bare pod, and for one that is meant to end. */
  readonly owner?: { readonly kind: string; readonly name: string };
}

export type RequestState =
  | { readonly kind: 'pending' }
  | { readonly kind: 'queued'; readonly wait: Wait | null }
  | { readonly kind: 'launching' }
  | {
      readonly kind: 'launched';
      /** Why the pod has not run so far. */
      readonly podProblem: string | null;
      /** Since when the kubelet has not been heard. */
      readonly troubleSinceMs: number | null;
    }
  | {
      readonly kind: 'verifying';
      readonly newStartMs: number;
      readonly seenAtMs: number;
      readonly podProblem: string | null;
      readonly troubleSinceMs: number | null;
    }
  | {
      readonly kind: 'done';
      readonly outcome: Outcome;
      readonly atMs: number;
      readonly podRemoved: boolean;
    };

/** Why an approved restart is not running yet. */
export type Wait =
  | { readonly kind: 'paused'; readonly by: string }
  | { readonly kind: 'window'; readonly opensAtMs: number }
  | { readonly kind: 'slot'; readonly behind: string }
  | { readonly kind: 'alerts'; readonly blockers: Blockers };

export type Outcome =
  | Restarted
  | { readonly kind: 'declined' | 'cancelled'; readonly by: string }
  | { readonly kind: 'expired' }
  /** A gate or the pre-flight said no, and nothing was touched. */
  | { readonly kind: 'refused'; readonly problem: Problem }
  /** Something else restarted the process or replaced the node. */
  | { readonly kind: 'superseded' }
  | { readonly kind: 'node-gone' }
  | { readonly kind: 'never-ran'; readonly reason: string }
  /** The node is not known to be well, so the cluster's restarts halt. */
  | { readonly kind: 'failed'; readonly reason: string };

export interface Restarted {
  readonly kind: 'restarted';
  readonly rssBeforeBytes: number | null;
  readonly rssAfterBytes: number | null;
  readonly backInMs: number;
  /** How many pods were ready before. */
  readonly pods: number;
  /** Not ready again, killed, or gone with no ready pod in their place. */
  readonly unreadyPods: readonly string[];
  /** Completed, scaled down or replaced meanwhile, which happens on any busy node. */
  readonly departedPods: readonly string[];
}

export interface Rollout extends Approvable {
  state:
    | { readonly kind: 'pending' | 'running' }
    | { readonly kind: 'done'; readonly stopped: string | null; readonly atMs: number };
  /** In the order of their turns. With a backlog, only those that are near their turn. */
  steps: RolloutStep[];
  /** Set by the stop button: the nodes under way are the last. */
  stoppedBy: string | null;
  backlog?: Backlog;
  /** When its progress was last shown. */
  shownAtMs?: number;
}

/** The most nodes that are typed by name, or given a pre-flight before the approval. */
export const MAX_ROLLOUT_NODES = 50;

/** The nodes of a rollout beyond the first. Their list is a record of its own, to keep the ledger small. */
export interface Backlog {
  readonly cause: string;
  readonly component: Restartable;
  readonly motive: Motive | null;
  /** Those that the offer showed for every node. A node with any other is passed over. */
  readonly warnings: readonly Warning[];
  readonly size: number;
  /** How many of the list have become steps. */
  taken: number;
  /** The steps that are over and were dropped, and how many of those were restarted. */
  dropped: number;
  droppedRestarts: number;
  /** The first nodes among the dropped steps that were not restarted. */
  passedOver: readonly string[];
  isListDeleted: boolean;
}

export interface Tally {
  readonly nodes: number;
  readonly restarted: number;
  /** Restarted or not. */
  readonly over: number;
}

export function tallyOf({ steps, backlog }: Rollout): Tally {
  const { size = 0, taken = 0, dropped = 0, droppedRestarts = 0 } = backlog ?? {};
  return {
    nodes: dropped + steps.length + size - taken,
    restarted: droppedRestarts + steps.filter((s) => s.outcome?.kind === 'restarted').length,
    over: dropped + steps.filter(({ outcome }) => outcome).length,
  };
}

/** A rollout restarts one kind of program. */
export function subjectOf({ steps, backlog }: Rollout): Pick<NodeProcess, 'component'> {
  return { component: backlog?.component ?? steps[0]?.component };
}

export interface RolloutStep extends NodeProcess {
  readonly motive?: Motive | null;
  /** As the offer showed them. */
  readonly warnings: readonly Warning[];
  requestId: string | null;
  outcome: Outcome | null;
}

/** As much of a state as people are told. A response URL allows only five updates. */
export type Progress =
  | { readonly kind: 'pending' | 'verifying' }
  | { readonly kind: 'waiting'; readonly wait: Wait }
  | { readonly kind: 'restarting'; readonly podProblem: string | null }
  | { readonly kind: 'done'; readonly outcome: Outcome };

export function progressOf(state: RequestState): Progress {
  switch (state.kind) {
    case 'queued':
      return state.wait
        ? { kind: 'waiting', wait: state.wait }
        : { kind: 'restarting', podProblem: null };
    case 'launching':
      return { kind: 'restarting', podProblem: null };
    case 'launched':
      return { kind: 'restarting', podProblem: state.podProblem };
    case 'done':
      return { kind: 'done', outcome: state.outcome };
    default:
      return { kind: state.kind };
  }
}

/**
 * A digest of what an approver must have seen beyond a plain restart: its hazards, and that it is an
 * emergency. A button carries it, so one that was shown earlier approves neither.
 */
export function termsOf({ doomed, warnings, emergency }: RestartRequest): string | undefined {
  const hazards = [
    ...doomed.map(({ name }) => name).toSorted(),
    ...warnings.flatMap(({ text, names }) => [text, ...names.toSorted()]),
  ];
  if (hazards.length === 0 && !emergency) return undefined;
  const terms = [emergency !== null, ...hazards];
  return createHash('sha256').update(terms.join()).digest('hex').slice(0, 12);
}

/** Whether its approvals are a rollout's or a standing approval's, and were not given for it alone. */
export function isDelegated({ rolloutId, grant }: RestartRequest): boolean {
  return rolloutId !== null || grant !== undefined;
}

/** Whether it counts against `RESTART_CONCURRENCY`: its pod may exist, or its outcome is open. */
export function holdsSlot({ state }: RestartRequest): boolean {
  return state.kind === 'launching' || state.kind === 'launched' || state.kind === 'verifying';
}
