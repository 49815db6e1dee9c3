import type { SavedProfiles } from '../check/saved-profiles.ts';
import type { Clock } from '../clock.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Job, Jobs } from '../jobs/jobs.ts';
import type { Store } from '../store/store.ts';
import { SECOND_MS } from '../units.ts';
import { ClusterSite } from './cluster-site.ts';
import { Desk } from './desk.ts';
import { type HeraldParts, tellNews } from './herald.ts';
import { LedgerBook } from './ledger.ts';
import { Reconciler } from './reconciler.ts';

export interface RestartParts extends Omit<HeraldParts, 'book' | 'site'> {
  readonly store: Store;
  readonly savedProfiles: SavedProfiles;
  readonly jobs: Pick<Jobs, 'nudge'>;
  readonly clock: Clock;
}

const IDLE_POLL_MS = 5 * SECOND_MS;
const BUSY_POLL_MS = 500;

/** One cluster's restarts: the desk for people, and the jobs that act and report. */
export function createRestarts(cluster: Cluster, parts: RestartParts): { desk: Desk; jobs: Job[] } {
  const { store, savedProfiles, jobs, clock } = parts;
  const log = parts.log.child({ cluster: cluster.name });
  const book = new LedgerBook(store, cluster.name, cluster.config, clock);
  const site = new ClusterSite(cluster, savedProfiles, clock);
  const reconciler = new Reconciler(book, site, clock, log);

  const news: Job = {
    name: `restart-news:${cluster.name}`,
    everyMs: IDLE_POLL_MS,
    run: () => tellNews({ ...parts, book, site, log }),
  };
  const reconcile: Job = {
    name: `restarts:${cluster.name}`,
    everyMs: IDLE_POLL_MS,
    async run(signal) {
      while (!signal.aborted && (await reconciler.pass())) {
        jobs.nudge(news.name);
        await clock.sleep(BUSY_POLL_MS, signal);
      }
    },
  };
  const desk = new Desk(book, site, () =>
    [reconcile, news].forEach(({ name }) => jobs.nudge(name)),
  );
  return { desk, jobs: [reconcile, news] };
}
