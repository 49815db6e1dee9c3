import { countBy } from 'es-toolkit/array';
import { SECOND_CHANNEL } from '../../src/demo/slack/cast.ts';
import { startSlackStandIn, textOf } from '../../src/demo/slack/stand-in.ts';
import { type Bot, startBot, type Sweep } from './bot-process.ts';
import type { Figure } from './figure.ts';
import { CLUSTER, type SimulatedFleet, startSimulatedFleet } from './simulated-fleet.ts';

const NODES = 250;
const REPLICAS = 4;
/** Sweeps follow each other without a pause, so each kill lands in the middle of some. */
const SETTINGS = {
  SWEEP_INTERVAL: '5s',
  SWEEP_CONCURRENCY: '8',
  SWEEP_MAX_PROFILES: '0',
  ALERT_CHANNEL: SECOND_CHANNEL,
  ALERT_MIN_SEVERITY: 'low',
};

/** How real replicas on one Redis share many clusters, and what comes of killing all but one. */
export async function fourReplicas(clusters: number): Promise<Figure[]> {
  const shape = { size: NODES, clusters, redis: true, isBare: true, wholeNode: false };
  const fleet = await startSimulatedFleet(shape);
  const slack = await startSlackStandIn();
  const env = { ...fleet.env, ...SETTINGS };
  const bots = await Promise.all(Array.from({ length: REPLICAS }, () => startBot(env, slack)));
  try {
    return [await shares(bots, fleet), ...(await kills(bots, fleet))];
  } finally {
    await Promise.all(bots.map((bot) => bot.close()));
    await Promise.all([slack.close(), fleet.close()]);
  }
}

const sweepsSince = (sinceMs: number, bots: readonly Bot[]): Sweep[] =>
  bots.flatMap(({ sweeps }) => sweeps).filter(({ startMs }) => startMs >= sinceMs);

const clustersIn = (sweeps: readonly Sweep[]): number =>
  new Set(sweeps.map(({ cluster }) => cluster)).size;

async function shares(bots: readonly Bot[], { clusters }: SimulatedFleet): Promise<Figure> {
  await bots[0].until(() => clustersIn(sweepsSince(0, bots)) === clusters);
  const all = sweepsSince(0, bots).length;
  const percents = bots.map(({ sweeps }) => (100 * sweeps.length) / all);
  return {
    what: `Each replica's share of the sweeps of ${clusters} × ${NODES} nodes`,
    measured: `${percents.map((percent) => `${Math.round(percent)}%`).join(', ')} of ${all}`,
    target: 'none over 35%',
    holds: Math.max(...percents) <= 35,
  };
}

/** A node of every cluster comes under pressure. After each quarter of that round a replica dies. */
async function kills(bots: readonly Bot[], fleet: SimulatedFleet): Promise<Figure[]> {
  const { clusters } = fleet;
  const { slack, until } = bots.at(-1)!;
  await fleet.advance({ pressed: 1 });
  const sinceMs = Date.now();
  const whole = () => sweepsSince(sinceMs, bots).filter(({ healthy }) => healthy === NODES);
  for (const [at, bot] of bots.slice(0, -1).entries()) {
    await until(() => clustersIn(whole()) >= ((at + 1) * clusters) / REPLICAS);
    bot.kill();
  }
  const name = new RegExp(`\\b${CLUSTER}\\d*\\b`);
  const posts = () =>
    Object.values(countBy(slack.messages, (message) => name.exec(textOf(message))?.[0] ?? ''));
  // What is still missing when this gives up shows in the figures.
  await until(() => clustersIn(whole()) === clusters && posts().length >= clusters, 250).catch(
    () => {},
  );
  return [
    {
      what: `Clusters in which every node got its verdict, while ${REPLICAS - 1} replicas were killed in turn`,
      measured: `${clustersIn(whole())} of ${clusters}`,
      target: 'all',
      holds: clustersIn(whole()) === clusters,
    },
    {
      what: 'Alerts posted meanwhile, of one for each cluster',
      measured: `${posts().length} alerts in ${slack.messages.length} messages`,
      target: `${clusters}, once each`,
      holds: posts().length === clusters && slack.messages.length === clusters,
    },
  ];
}
