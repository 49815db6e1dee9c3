import type { Outcome, Restarted } from './restart-request.ts';
import { formatBytes, formatDuration, plural, someOf } from './units.ts';

/** A fresh kubelet's RSS varies by about this much without anything having been freed. */
const REAL_DROP = 0.05;

export function memoryFell({ rssBeforeBytes, rssAfterBytes }: Restarted): boolean {
  return rssAfterBytes < rssBeforeBytes * (1 - REAL_DROP);
}

export function restartFigures(outcome: Restarted): string {
  const ready = outcome.pods - outcome.unreadyPods.length - outcome.departedPods.length;
  return [
    `RSS ${formatBytes(outcome.rssBeforeBytes)} → ${formatBytes(outcome.rssAfterBytes)}`,
    `back in ${formatDuration(outcome.backInMs)}`,
    `${ready} of ${plural(outcome.pods, 'pod')} ready`,
  ].join(' · ');
}

/** The same words go to Slack, the audit trail and the Node's events. */
export function describeOutcome(outcome: Outcome): string {
  switch (outcome.kind) {
    case 'restarted':
      return `${restartFigures(outcome)}${outcome.unreadyPods.length > 0 ? `; not ready: ${someOf(outcome.unreadyPods)}` : ''}`;
    case 'declined':
    case 'cancelled':
      return 'Nothing was restarted.';
    case 'expired':
      return 'Nobody approved it in time.';
    case 'refused':
      return `${outcome.problem.cause} ${outcome.problem.next}`;
    case 'superseded':
      return 'The kubelet was restarted, or the node replaced, by something else. The bot did not restart it.';
    case 'node-gone':
      return 'The node has left the cluster.';
    case 'never-ran':
      return `The restart pod never fired: ${outcome.reason}. The kubelet was not touched.`;
    case 'failed':
      return `The restart is not proven: ${outcome.reason}.`;
  }
}

/** For a leak that the catalogue says a restart does not help. */
export function wontHelp(cure: string | null): string {
  return `A restart will not cure this leak. ${cure ?? ''}`.trim();
}
