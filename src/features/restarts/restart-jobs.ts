import { isDeepStrictEqual } from 'node:util';
import { MINUTE_MS, SECOND_MS } from '../../core/node/units.ts';
import type { Services } from '../../platform/feature.ts';
import type { Job } from '../../platform/jobs/jobs.ts';
import type { RestartCluster } from './kube/restart-cluster.ts';
import type { LedgerStore } from './ledger-store.ts';
import type { Reconciler } from './reconciler.ts';
import type { LedgerState, Notice } from './rules/ledger.ts';
import { isUnmeasured } from './rules/restart.ts';
import type { StandingKeeper } from './standing/standing-keeper.ts';

const IDLE_POLL_MS = 5 * SECOND_MS;
const BUSY_POLL_MS = 500;

export interface RestartJobParts
  extends AuditRelayParts, Pick<Services, 'jobs' | 'messages' | 'clock'> {
  readonly reconciler: Reconciler;
  readonly keeper: StandingKeeper;
  readonly sendNotice: (notice: Notice) => Promise<unknown>;
}

/** The one job that a change of the ledger nudges. It wakes the others when they have work. */
export function reconcileJobName(cluster: string): string {
  return `restarts:${cluster}`;
}

/** One cluster's jobs. They run apart, so that neither a restart nor an alarm waits for anything else. */
export function restartJobs(cluster: string, parts: RestartJobParts): Job[] {
  const { ledgers, reconciler, keeper, jobs, messages, clock } = parts;
  const job = (name: string, run: Job['run']): Job => ({ name, everyMs: IDLE_POLL_MS, run });
  const audit = job(`restart-audit:${cluster}`, () => relayAudit(parts));
  const notices = job(`restart-notices:${cluster}`, () => relayNotices(ledgers, parts.sendNotice));
  const standing = job(`standing:${cluster}`, (signal) => keeper.run(signal));
  const measure: Job = {
    name: `restart-measure:${cluster}`,
    // A pass nudges it whenever it has work.
    everyMs: MINUTE_MS,
    run: () => reconciler.measureRestarted().then(() => messages.refresh()),
  };

  let lastNews = '';
  const pass = async (): Promise<boolean> => {
    const isBusy = await reconciler.pass();
    const { state, standingApprovals } = await ledgers.read();
    if (state.outbox.length > 0) jobs.nudge(audit.name);
    if (state.restarts.some(isUnmeasured)) jobs.nudge(measure.name);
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
  return [reconcile, audit, notices, standing, measure];
}

/** What is worth an edit at once. The progress of many nodes can wait for the messages' own tick. */
function newsOf({ approvals, restarts }: LedgerState): string {
  const single = restarts.filter(({ scope }) => scope === 'node');
  return JSON.stringify([
    approvals.map(({ state }) => state.kind),
    single.map(({ state, retry }) => [state, !retry]),
  ]);
}

// The relays take an entry out of the ledger only once it is passed on, so a crash loses none.

export interface AuditRelayParts extends Pick<Services, 'audit' | 'log'> {
  readonly ledgers: LedgerStore;
  readonly cluster: Pick<RestartCluster, 'recordEvent'>;
  /** Hears how each restart that was launched has ended. */
  readonly onOutcome: (outcome: string) => void;
}

/** To the audit trail, the log and the Node. */
export async function relayAudit(parts: AuditRelayParts): Promise<void> {
  const { ledgers, cluster, audit, onOutcome, log } = parts;
  const entries = (await ledgers.read()).state.outbox;
  const last = entries.at(-1);
  if (!last) return;
  for (const entry of entries) await audit.append(entry);
  for (const entry of entries) {
    log.info({ audit: entry }, 'audit');
    if (['restarted', 'failed', 'never-ran'].includes(entry.event)) onOutcome(entry.event);
  }
  // An Event is a courtesy: a cluster that is down must not hold up the trail.
  await Promise.all(
    entries.map((entry) =>
      cluster.recordEvent(entry).catch((err: unknown) => log.warn({ err }, 'no Event on the Node')),
    ),
  );
  await ledgers.change(({ state }) => {
    state.outbox = state.outbox.filter(({ sequence }) => sequence > last.sequence);
  });
}

/** `send` must take the same notice only once. */
export async function relayNotices(
  ledgers: LedgerStore,
  send: (notice: Notice) => Promise<unknown>,
): Promise<void> {
  const relay = async (notice: Notice): Promise<void> => {
    await send(notice);
    await ledgers.change(({ state }) => {
      state.notices = state.notices.filter((each) => !isDeepStrictEqual(each, notice));
    });
  };
  const { notices } = (await ledgers.read()).state;
  await Promise.all(notices.filter(({ atMs }) => atMs !== null).map(relay));
}
