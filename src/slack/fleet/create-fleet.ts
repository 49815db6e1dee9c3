import type { Cluster } from '../../cluster/cluster.ts';
import type { Config } from '../../config.ts';
import { UNCLASSIFIED } from '../../diagnosis/catalogue.ts';
import { Alerter } from '../../fleet/alerter.ts';
import { Digester } from '../../fleet/digester.ts';
import { Snoozes } from '../../fleet/snoozes.ts';
import { Subscriptions } from '../../fleet/subscriptions.ts';
import type { SweepParts } from '../../fleet/sweep.ts';
import { Sweeper } from '../../fleet/sweeper.ts';
import { Viewer } from '../../fleet/viewer.ts';
import type { Job } from '../../jobs/jobs.ts';
import type { Audit } from '../../restart/audit.ts';
import type { Store } from '../../store/store.ts';
import { SECOND_MS } from '../../units.ts';
import type { Conversation } from '../conversation.ts';
import { allCommand } from './all-command.ts';
import { digestCommand } from './digest-command.ts';
import { type PublisherParts, SlackPublisher } from './slack-publisher.ts';
import { snoozeCommand } from './snooze-command.ts';

/** How late a digest can be. */
const DIGEST_TICK_MS = 10 * SECOND_MS;

export interface FleetParts extends SweepParts, PublisherParts {
  readonly config: Config;
  readonly store: Store;
  readonly audit: Audit;
}

/** `rest` is what was typed after the keyword. Bad input throws a `ProblemError`. */
export type FleetCommand = (conversation: Conversation, rest: string) => Promise<void>;

export interface Fleet {
  readonly jobs: readonly Job[];
  readonly all: FleetCommand;
  readonly digest: FleetCommand;
  readonly snooze: FleetCommand;
}

/** Throws if the settings ask for a digest that could never be sent. */
export function createFleet(parts: FleetParts): Fleet {
  const { config, clusters, store, catalogue, memory, clock } = parts;
  const subscriptions = new Subscriptions(store, config, clusters);
  const snoozes = new Snoozes(store);
  const publisher = new SlackPublisher(parts);
  const alerter = new Alerter({ ...parts, snoozes, publisher });
  const sweeper = new Sweeper({ ...parts, alerter });
  const viewer = new Viewer({ ...parts, sweeper });
  const digester = new Digester({ ...parts, subscriptions, publisher, viewer });

  // A job for each cluster, so that replicas share them and one out of reach delays no other.
  const sweepJob = (cluster: Cluster): Job => ({
    name: `sweep/${cluster.name}`,
    everyMs: config.SWEEP_INTERVAL,
    run: async (signal) => {
      await sweeper.run(cluster, signal);
    },
  });
  const digestJob: Job = {
    name: 'digests',
    everyMs: Math.min(DIGEST_TICK_MS, config.SWEEP_INTERVAL || Infinity),
    run: (signal) => digester.sendDue(signal),
  };
  const digests = { subscriptions, digester, publisher, clock };
  const leakIds = [UNCLASSIFIED, ...catalogue.map(({ id }) => id)];
  return {
    jobs: [...(config.SWEEP_INTERVAL > 0 ? clusters.map(sweepJob) : []), digestJob],
    all: (conversation, rest) => allCommand({ viewer, publisher, clock }, conversation, rest),
    digest: (conversation, rest) =>
      digestCommand({ ...digests, defaultTimezone: config.DIGEST_TIMEZONE }, conversation, rest),
    snooze: (conversation, rest) =>
      snoozeCommand({ snoozes, memory, leakIds, clock }, conversation, rest),
  };
}
