// What a button's id stands for now, with all that a message about it needs.
import type { NodeProcess } from '../../../core/node/node-process.ts';
import { isOver, type NodeApproval, type Rollout, type StandingApproval } from './approval.ts';
import type { Ledger } from './ledger.ts';
import { hasExpired } from './making.ts';
import { type RolloutPace, paceOf } from './pace.ts';
import {
  isSameNodeProcess,
  type Restart,
  type RestartState,
  type ShownProcess,
  shownProcessOf,
  type Wait,
} from './restart.ts';

/** As much of a restart's state as people are told. A response URL allows only five updates. */
export type Progress =
  | { readonly kind: 'pending' | 'verifying' }
  | { readonly kind: 'waiting'; readonly wait: Wait }
  | {
      readonly kind: 'restarting';
      /** Why its pod has not fired, and until when it still can. */
      readonly stuck: { readonly reason: string; readonly deadlineMs: number } | null;
      /** Why it has not started yet. */
      readonly retry: string | null;
    }
  | Pick<RestartState & { kind: 'done' }, 'kind' | 'outcome' | 'dueAtMs'>;

export interface RestartReport
  extends
    ShownProcess,
    Pick<NodeApproval, 'id' | 'scope' | 'requestedBy' | 'consents' | 'emergency'> {
  readonly cluster: string;
  readonly progress: Progress;
  /** What it waits for, or would if it were approved. */
  readonly wait: Wait | null;
  readonly hasSavedProfile: boolean;
  /** The standing approval that it rests on. */
  readonly standingId: string | null;
  /** Whether one could be given for its cause. */
  readonly allowsStanding: boolean;
}

export interface RolloutReport extends Rollout {
  readonly cluster: string;
  readonly underWay: readonly { readonly node: string; readonly progress: Progress }[];
  /** For the nodes that remain. */
  readonly pace: RolloutPace;
}

export interface StandingReport extends StandingApproval {
  readonly cluster: string;
  /** A restart that is under way runs to its end, even once the approval is over. */
  readonly isRestarting?: boolean;
}

export type ApprovalReport = RestartReport | RolloutReport | StandingReport;

export function reportOf(ledger: Ledger, id: string): ApprovalReport | null {
  const [restart, approval] = [ledger.restart(id), ledger.approval(id)];
  if (restart) return restartReport(ledger, restart);
  if (approval?.scope === 'node') return nodeReport(ledger, approval);
  if (approval?.scope === 'list') return rolloutReport(ledger, approval);
  if (!approval) return null;
  const isRestarting = ledger.underWay(approval).length > 0;
  return { ...approval, cluster: ledger.state.cluster, isRestarting };
}

/** The id of what has been asked or done for a process since a button for it was shown. */
export function successorOf(
  ledger: Ledger,
  process: NodeProcess,
  sinceMs: number,
): string | undefined {
  const ofNodes = ledger.approvalsFor('node').filter(({ outcome }) => outcome?.kind !== 'expired');
  return [...ledger.state.restarts, ...ofNodes].find(
    (each) =>
      each.node === process.node &&
      isSameNodeProcess(each, process) &&
      !('atMs' in each.state && each.state.atMs <= sinceMs),
  )?.id;
}

/** For an approval that has made no restart, or a draft. */
export function nodeReport(ledger: Ledger, approval: NodeApproval): RestartReport {
  const { outcome, requestedBy } = approval;
  const ended = hasExpired(ledger, approval) ? ({ kind: 'expired' } as const) : outcome;
  return {
    ...commonOf(ledger, approval),
    requestedBy,
    progress: ended ? { kind: 'done', outcome: ended } : { kind: 'pending' },
    wait: approval.wait,
  };
}

export function restartReport(ledger: Ledger, restart: Restart): RestartReport {
  const { state, scope, approvalId, diagnosis, hasSavedProfile } = restart;
  const isCovered = ledger.standingApprovals.some(
    (each) => each.state.kind === 'active' && each.cause === diagnosis?.leak?.cause,
  );
  return {
    ...commonOf(ledger, restart),
    progress: progressOf(restart),
    wait: state.kind === 'queued' ? state.wait : null,
    hasSavedProfile,
    standingId: scope === 'cause' ? approvalId : null,
    allowsStanding: ledger.policy.RESTART_STANDING_MAX > 0 && !isCovered,
  };
}

function commonOf(
  { state }: Ledger,
  of: Restart | NodeApproval,
): Omit<RestartReport, 'progress' | 'wait'> {
  return {
    ...shownProcessOf(of),
    scope: 'node',
    cluster: state.cluster,
    id: of.id,
    consents: of.consents,
    emergency: of.emergency,
    requestedBy: null,
    hasSavedProfile: false,
    standingId: null,
    allowsStanding: false,
  };
}

export function rolloutReport(ledger: Ledger, rollout: Rollout): RolloutReport {
  const { tally } = rollout;
  return {
    ...rollout,
    cluster: ledger.state.cluster,
    underWay: ledger
      .underWay(rollout)
      .map((restart) => ({ node: restart.node, progress: progressOf(restart) })),
    pace: paceOf(ledger, tally.nodes, tally.nodes - tally.over),
  };
}

function progressOf({ state, launch, retry }: Restart): Progress {
  if (state.kind === 'done') return state;
  if (state.kind === 'verifying') return { kind: 'verifying' };
  if (state.kind === 'queued' && state.wait) return { kind: 'waiting', wait: state.wait };
  const reason = state.kind === 'launched' && state.podProblem;
  const stuck = reason && launch ? { reason, deadlineMs: launch.deadlineMs } : null;
  return { kind: 'restarting', stuck, retry: retry?.reason ?? null };
}

export function isPending(report: ApprovalReport): boolean {
  return (report.scope === 'node' ? report.progress : report.state).kind === 'pending';
}

/** Whether nothing more will happen to it. */
export function isFinal(report: ApprovalReport): boolean {
  if (report.scope === 'list') return isOver(report);
  if (report.scope === 'cause') return isOver(report) && !report.isRestarting;
  return report.progress.kind === 'done' && report.progress.dueAtMs !== 'unknown';
}

/** The nodes that it names, or the first of them. */
export function nodesOf(report: ApprovalReport): readonly string[] {
  if (report.scope === 'cause') return [];
  return report.scope === 'node' ? [report.node] : report.order;
}
