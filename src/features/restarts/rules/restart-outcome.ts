import { type NodeProcess, RUNTIME_NAME } from '../../../core/node/node-process.ts';
import {
  formatBytes,
  formatCount,
  formatDuration,
  plural,
  someOf,
} from '../../../core/node/units.ts';
import type { Rollout } from './approval.ts';
import type { Outcome, Restarted } from './restart.ts';
import { someInCode } from './text.ts';

/** A fresh process's RSS varies by about this much without anything having been freed. */
const REAL_DROP = 0.05;

type Figures = Pick<Restarted, 'rssBeforeBytes' | 'rssAfterBytes'>;

/** False where the memory was not measured. */
export function freedLittle({ rssBeforeBytes: before, rssAfterBytes: after }: Figures): boolean {
  return before !== null && after !== null && after >= before * (1 - REAL_DROP);
}

export function restartFigures(outcome: Restarted): string {
  const { rssBeforeBytes: before, rssAfterBytes: after } = outcome;
  const ready = outcome.pods - outcome.unreadyPods.length - outcome.departedPods.length;
  return [
    before === null || after === null
      ? 'RSS not reported'
      : `RSS ${formatBytes(before)} → ${formatBytes(after)}`,
    `back in ${formatDuration(outcome.backInMs)}`,
    `${ready} of ${plural(outcome.pods, 'pod')} ready`,
  ].join(' · ');
}

/** The same words go to Slack, the audit trail and the Node's events. */
export function describeOutcome(outcome: Outcome, of: Pick<NodeProcess, 'component'>): string {
  const isRuntime = of.component === 'runtime';
  const subject = isRuntime ? RUNTIME_NAME : 'The kubelet';
  switch (outcome.kind) {
    case 'restarted':
      return [
        isRuntime ? `${RUNTIME_NAME}: ` : '',
        restartFigures(outcome),
        outcome.unreadyPods.length > 0 ? `; not ready: ${someOf(outcome.unreadyPods)}` : '',
      ].join('');
    case 'declined':
    case 'cancelled':
      return 'Nothing was restarted.';
    case 'expired':
      return 'Nobody approved it in time.';
    case 'refused':
      return `${outcome.problem.cause} ${outcome.problem.next}`;
    case 'superseded':
      return `${subject} was restarted, or the node replaced, by something else. The bot did not restart it.`;
    case 'node-gone':
      return 'The node has left the cluster.';
    case 'never-ran':
      return `The restart pod never fired: ${outcome.reason}. ${subject} was not touched.`;
    case 'failed':
      return `The restart is not proven: ${outcome.reason}.`;
  }
}

/** "`shop/db-0` is not ready again" */
export function describeHarm(pods: readonly string[]): string {
  return `${someInCode(pods)} ${pods.length === 1 ? 'is' : 'are'} not ready again`;
}

/** For a leak that a restart is known not to help. */
export function wontHelp(cure: string | null): string {
  return `A restart will not cure this leak. ${cure ?? ''}`.trim();
}

/** "2 of 3 kubelets restarted" */
export function describeTally({ component, tally: { nodes, restarted } }: Rollout): string {
  return component === 'runtime'
    ? `${RUNTIME_NAME} restarted on ${formatCount(restarted)} of ${plural(nodes, 'node')}`
    : `${formatCount(restarted)} of ${plural(nodes, 'kubelet')} restarted`;
}
