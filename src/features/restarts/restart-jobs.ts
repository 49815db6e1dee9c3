import { SECOND_MS } from '../../core/node/units.ts';
import type { Job, Jobs } from '../../platform/jobs/jobs.ts';
import { Messages } from '../../platform/slack/messages.ts';
import type { Clock } from '../../platform/system/clock-port.ts';
import { LedgerStore } from './ledger-store.ts';
import { Reconciler } from './reconciler.ts';
import type { LedgerState } from './rules/ledger.ts';
import { StandingKeeper } from './standing/standing-keeper.ts';

const IDLE_POLL_MS = 5 * SECOND_MS;
const BUSY_POLL_MS = 500;

export interface RestartJobParts {
  readonly ledgers: LedgerStore;
  readonly reconciler: Reconciler;
  readonly keeper: StandingKeeper;
  readonly relayAudit: () => Promise<void>;
  readonly relayNotices: () => Promise<void>;
  readonly jobs: Pick<Jobs, 'nudge'>;
  readonly messages: Pick<Messages, 'refresh'>;
  readonly clock: Clock;
}

/** The one job that a change of the ledger nudges. It wakes the others when they have work. */
export function reconcileJobName(cluster: string): string {
  return `restarts:${cluster}`;
}

/** One cluster's jobs. They run apart, so that neither a restart nor an alarm waits for anything else. */
export function restartJobs(cluster: string, parts: RestartJobParts): Job[] {
  const { ledgers, reconciler, keeper, jobs, messages, clock } = parts;
  const job = (name: string, run: Job['run']): Job => ({ name, everyMs: IDLE_POLL_MS, run });
  const audit = job(`restart-audit:${cluster}`, parts.relayAudit);
  const notices = job(`restart-notices:${cluster}`, parts.relayNotices);
  const standing = job(`standing:${cluster}`, (signal) => keeper.run(signal));

  let lastNews = '';
  const pass = async (): Promise<boolean> => {
    const isBusy = await reconciler.pass();
    const { state, standingApprovals } = await ledgers.read();
    if (state.outbox.length > 0) jobs.nudge(audit.name);
    if (state.notices.length > 0) jobs.nudge(notices.name);
    if (standingApprovals.some(({ state }) => state.kind === 'active')) jobs.nudge(standing.name);
    const news = newsOf(state);
    if (news !== lastNews) messages.refresh();
    lastNews = news;
    return isBusy;
  };
  const reconcile = job(reconcileJobName(cluster), async (signal) => {
    while (!signal.aborted && (await pass())) await clock.sleep(BUSY_POLL_MS, signal);
  });
  return [reconcile, audit, notices, standing];
}

/** What is worth an edit at once. The progress of many nodes can wait for the messages' own tick. */
function newsOf({ approvals, restarts }: LedgerState): string {
  const single = restarts.filter(({ scope }) => scope === 'node');
  return JSON.stringify([
    approvals.map(({ state }) => state.kind),
    single.map(({ state, retry }) => [state, !retry]),
  ]);
}
