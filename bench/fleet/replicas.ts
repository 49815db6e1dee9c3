import { sumBy } from 'es-toolkit/math';
import { SECOND_CHANNEL } from '../../src/demo/slack/cast.ts';
import { startSlackStandIn, textOf } from '../../src/demo/slack/stand-in.ts';
import { type Bot, startBot } from './bot-process.ts';
import type { Figure } from './figure.ts';
import { CLUSTER, startSimulatedFleet } from './simulated-fleet.ts';

const NODES = 250;
const REPLICAS = 4;
/** The shares of the clusters that are swept before each kill. */
const KILLS_AFTER = [0.7, 0.8, 0.9];
const SETTINGS = {
  SWEEP_INTERVAL: '1h',
  SWEEP_CONCURRENCY: '8',
  SWEEP_MAX_PROFILES: '0',
  ALERT_CHANNEL: SECOND_CHANNEL,
  ALERT_MIN_SEVERITY: 'low',
};

/**
 * Real replicas on one Redis sweep each cluster for the first time, and find one node under pressure
 * in each. Towards the end all but one are killed, each in the middle of its sweeps.
 */
export async function fourReplicas(clusters: number): Promise<Figure[]> {
  const shape = {
    size: NODES,
    clusters,
    redis: true,
    isBare: true,
    hasHistory: false,
    wholeNode: false,
  };
  const fleet = await startSimulatedFleet(shape);
  await fleet.advance({ pressed: 1 });
  const slack = await startSlackStandIn();
  const env = { ...fleet.env, ...SETTINGS };
  const bots = await Promise.all(Array.from({ length: REPLICAS }, () => startBot(env, { slack })));
  const { until } = bots.at(-1)!;
  const swept = (): number => {
    const whole = bots.flatMap(({ sweeps }) => sweeps).filter(({ healthy }) => healthy === NODES);
    return new Set(whole.map(({ cluster }) => cluster)).size;
  };
  const name = new RegExp(`\\b${CLUSTER}\\d*\\b`);
  const alerted = (): number =>
    new Set(slack.messages.flatMap((message) => name.exec(textOf(message)) ?? [])).size;
  try {
    await until(() => swept() >= KILLS_AFTER[0] * clusters);
    const shares = sharesOf(bots, clusters);
    for (const [at, share] of KILLS_AFTER.entries()) {
      await until(() => swept() >= share * clusters);
      bots[at].kill();
    }
    // What is still missing when this gives up shows in the figures.
    await until(() => swept() === clusters && alerted() === clusters, 500).catch(() => {});
    return [
      shares,
      {
        what: `Clusters in which every node got its verdict, with ${KILLS_AFTER.length} replicas killed in turn`,
        measured: `${swept()} of ${clusters}`,
        target: 'all',
        holds: swept() === clusters,
      },
      {
        what: 'Alerts posted meanwhile',
        measured: `for ${alerted()} clusters, in ${slack.messages.length} messages`,
        target: 'one for each cluster',
        holds: alerted() === clusters && slack.messages.length === clusters,
      },
    ];
  } finally {
    await Promise.all(bots.map((bot) => bot.close()));
    await Promise.all([slack.close(), fleet.close()]);
  }
}

function sharesOf(bots: readonly Bot[], clusters: number): Figure {
  const all = sumBy(bots, ({ sweeps }) => sweeps.length);
  const percents = bots.map(({ sweeps }) => (100 * sweeps.length) / all);
  return {
    what: `Each replica's share of the sweeps of ${clusters} × ${NODES} nodes, until the first kill`,
    measured: `${percents.map((percent) => `${Math.round(percent)}%`).join(', ')} of ${all}`,
    target: 'none over 35%',
    holds: Math.max(...percents) <= 35,
  };
}
