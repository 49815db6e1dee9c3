import { SECOND_MS } from '../../core/node/units.ts';
import type { Clock } from '../../platform/system/clock-port.ts';
import type { Job, Jobs } from '../../platform/jobs/jobs.ts';
import { raiseAlarms } from './alarms.ts';
import { type OutboxRelayParts, relayOutbox } from './outbox-relay.ts';
import type { Reconciler } from './reconciler.ts';

const IDLE_POLL_MS = 5 * SECOND_MS;
const BUSY_POLL_MS = 500;

export interface RestartJobParts {
  readonly reconciler: Reconciler;
  readonly relay: OutboxRelayParts;
  readonly jobs: Pick<Jobs, 'nudge'>;
  /** Other jobs that act on what the reconciler has done, by name. */
  readonly followers: readonly string[];
  readonly clock: Clock;
}

/** One cluster's restart jobs. One acts on the ledger, one reports on it, and alarms wait for neither. */
export function restartJobs(clusterName: string, parts: RestartJobParts): Job[] {
  const { reconciler, relay, jobs, followers, clock } = parts;
  const report: Job = {
    name: `restart-news:${clusterName}`,
    everyMs: IDLE_POLL_MS,
    run: () => relayOutbox(relay),
  };
  const alarm: Job = {
    name: `restart-alarms:${clusterName}`,
    everyMs: IDLE_POLL_MS,
    run: () => raiseAlarms(relay.ledgers, relay.audience),
  };
  const reconcile: Job = {
    name: `restarts:${clusterName}`,
    everyMs: IDLE_POLL_MS,
    async run(signal) {
      while (!signal.aborted && (await reconciler.pass())) {
        for (const name of [alarm.name, report.name, ...followers]) jobs.nudge(name);
        await clock.sleep(BUSY_POLL_MS, signal);
      }
    },
  };
  return [reconcile, alarm, report];
}

/** The chat front end's job that takes dead buttons out of messages. */
export const BUTTONS_JOB = 'restart-buttons';
