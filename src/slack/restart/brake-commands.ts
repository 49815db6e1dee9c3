import type { Cluster } from '../../cluster/cluster.ts';
import { clusterNamed } from '../../cluster/resolve-node.ts';
import { ProblemError } from '../../problem.ts';
import { someOf } from '../../restart/outcome.ts';
import type { Exchange } from '../exchange.ts';
import { bold, message, paragraph, person, prose } from '../views/blocks.ts';
import { requireApproverOnRecord } from './clicks.ts';
import type { DeskOf } from './offers.ts';

/** Words that name no cluster, as in "pause for the incident", do not keep the brake from working. */
export async function pauseCommand(
  deskOf: DeskOf,
  exchange: Exchange,
  words: readonly string[],
): Promise<void> {
  const named = exchange.clusters.filter(({ name }) => words.includes(name.toLowerCase()));
  const clusters = named.length > 0 ? named : exchange.clusters;
  await Promise.all(clusters.map((cluster) => deskOf(cluster).pause(exchange.userId)));
  const resume = ['/kubelet-check resume', ...(named.length === 1 ? [namesOf(named)] : [])].join(
    ' ',
  );
  await announce(exchange, `⏸️ Restarts in ${namesOf(clusters)} are paused`, [
    `One that is under way will finish. An approver can type \`${resume}\`.`,
  ]);
}

/** A halt is lifted only where its cluster is meant alone, never along with another's pause. */
export async function resumeCommand(
  deskOf: DeskOf,
  exchange: Exchange,
  name: string | null,
): Promise<void> {
  const meant =
    name === null || name === 'all' ? exchange.clusters : [clusterNamed(exchange.clusters, name)];
  // Where restarts are off there is nobody to ask, which must not block the other clusters.
  const on = meant.filter(({ config }) => config.RESTART_APPROVERS.length > 0);
  const clusters = on.length > 0 ? on : meant;
  for (const cluster of clusters)
    await requireApproverOnRecord(deskOf(cluster), exchange, cluster, {});

  const evenHalted = meant.length === 1;
  const results = await Promise.all(
    clusters.map(async (cluster) => ({
      cluster,
      ...(await deskOf(cluster).resume(exchange.userId, evenHalted)),
    })),
  );
  const halts = results.flatMap(({ cluster, resumed, haltedBy }) => {
    if (haltedBy === null) return [];
    return resumed
      ? `That lifts the halt after \`${haltedBy}\`.`
      : `${cluster.name} stays halted because of \`${haltedBy}\`, until \`/kubelet-check resume ${cluster.name}\`.`;
  });
  const resumed = results.filter((result) => result.resumed).map(({ cluster }) => cluster);
  if (resumed.length === 0) {
    const cause =
      halts.join(' ') || `Restarts in ${namesOf(clusters)} are neither paused nor halted.`;
    throw new ProblemError({ code: 'not-resumed', cause, next: 'Nothing was changed.' });
  }
  await announce(exchange, `▶️ Restarts in ${namesOf(resumed)} are resumed`, halts.slice(0, 5));
}

function namesOf(clusters: readonly Cluster[]): string {
  return someOf(
    clusters.map(({ name }) => name),
    5,
  );
}

async function announce(
  exchange: Exchange,
  title: string,
  notes: readonly string[],
): Promise<void> {
  await exchange.say(
    message(title, [
      paragraph([bold(title), ' by ', person(exchange.userId)], ...notes.map(prose)),
    ]),
  );
}
