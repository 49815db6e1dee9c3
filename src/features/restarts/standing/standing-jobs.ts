import { MINUTE_MS, SECOND_MS } from '../../../core/node/units.ts';
import { Access } from '../../../platform/access/access.ts';
import type { Config } from '../../../platform/config/types.ts';
import type { Job } from '../../../platform/jobs/jobs.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import type { Log } from '../../../platform/system/log-port.ts';
import { Checker, NodeRepository, type TrackedNode } from '../../nodes/index.ts';
import type { GrantAudience } from '../grant-audience.ts';
import type { GrantsOf } from './grant-book.ts';
import { GrantKeeper } from './grant-keeper.ts';

const POLL_MS = 5 * SECOND_MS;
const MAX_REVIEW_MS = 5 * MINUTE_MS;

export interface StandingJobParts {
  readonly config: Pick<Config, 'SWEEP_INTERVAL'>;
  readonly access: Access;
  readonly checker: Checker;
  readonly nodes: NodeRepository;
  readonly grantsOf: GrantsOf;
  readonly audienceOf: (cluster: Cluster) => GrantAudience;
  readonly log: Log;
}

/** The jobs that a change of the cluster's ledger concerns. */
export function standingJobNames({ name }: Pick<Cluster, 'name'>): [keeper: string, news: string] {
  return [`standing:${name}`, `standing-news:${name}`];
}

/** One acts on a cluster's standing approvals, and one tells of them, even after they are turned off. */
export function standingJobs(cluster: Cluster, parts: StandingJobParts): Job[] {
  const { config, access, checker, nodes, grantsOf, log } = parts;
  const keeper = new GrantKeeper({
    book: grantsOf(cluster),
    nodesIn: (selector) => trackedIn(nodes, cluster, selector),
    check: async (name) => {
      const node = await cluster.nodes.get(name);
      return node && checker.check({ cluster, node });
    },
    stillApproves: (userId) => access.stillApproves(userId, cluster),
    reviewEveryMs: Math.min(config.SWEEP_INTERVAL || MINUTE_MS, MAX_REVIEW_MS),
    log: log.child({ cluster: cluster.name }),
  });
  const audience = parts.audienceOf(cluster);
  const [keeping, news] = standingJobNames(cluster);
  return [
    { name: keeping, everyMs: POLL_MS, run: (signal) => keeper.run(signal) },
    { name: news, everyMs: POLL_MS, run: () => grantsOf(cluster).relayNews(audience) },
  ];
}

async function trackedIn(
  nodes: NodeRepository,
  cluster: Cluster,
  selector: string | null,
): Promise<TrackedNode[]> {
  const roster = await nodes.roster(cluster.name);
  if (selector === null) return [...roster.values()];
  return (await cluster.nodes.list({ selector })).flatMap(({ name }) => roster.get(name) ?? []);
}
