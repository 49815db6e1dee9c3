import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from 'es-toolkit/math';
import { SECOND_CHANNEL } from '../../src/demo/slack/cast.ts';
import { startSlackStandIn, textOf } from '../../src/demo/slack/stand-in.ts';
import { MINUTE_MS, SECOND_MS } from '../../src/core/node/units.ts';
import { type Bot, startBot } from './bot-process.ts';
import { type Figure, ratioFigure } from './figure.ts';
import { CLUSTER, type SimulatedFleet, startSimulatedFleet } from './simulated-fleet.ts';
import { Typist } from './typist.ts';

const NODES = 5000;
/** A round, in which each node is judged once. */
const SWEEPS = 12;
const INTERVAL_MS = 15 * SECOND_MS;
const KILLS = 3;
const LEAKING = 10;

/** How real replicas on one Redis share the sweeps of one cluster. */
export function replicaShares(): Promise<Figure[]> {
  return withReplicas({ SWEEP_MAX_PROFILES: '0' }, async (grow, fleet) => {
    const [aloneMs] = await cpuPerSweep(await grow(1));
    const bots = await grow(4);
    const sharedMs = await cpuPerSweep(bots);
    const shares = sharedMs.map((cpuMs) => cpuMs / sum(sharedMs));
    const typist = new Typist(bots[0].slack, fleet.names);
    await typist.during(afterSweeps(bots, 4));
    return [
      {
        what: "Each replica's share of one cluster's CPU, with 4 replicas",
        measured: shares.map((share) => `${Math.round(100 * share)}%`).join(', '),
        target: 'none over 35%',
        holds: Math.max(...shares) <= 0.35,
      },
      ratioFigure('Total CPU with 4 replicas, against 1', [sum(sharedMs), aloneMs], 1.2),
      await typist.figure('by 4 replicas', sweepsOf(bots)),
    ];
  });
}

/** Before each kill one more node comes under pressure, and before the first some begin to leak. */
export function killedReplicas(): Promise<Figure[]> {
  return withReplicas(
    { ALERT_CHANNEL: SECOND_CHANNEL, ALERT_MIN_SEVERITY: 'low' },
    async (grow, fleet) => {
      const bots = await grow(KILLS + 1);
      let whole = 0;
      for (const [at, bot] of bots.slice(0, KILLS).entries()) {
        await afterSweeps(bots, 1);
        await fleet.advance({ leaking: LEAKING, pressed: at + 1 });
        await untilShardsAreShared(fleet);
        bot.kill();
        await afterSweeps(bots, 1);
        const summary = (await fleet.tables.sweeps.get(CLUSTER))!;
        const { healthy, leak } = summary.counts;
        if (!summary.problem && leak === LEAKING && healthy === NODES - LEAKING) whole++;
      }
      await afterSweeps(bots, 2);
      const headlines = bots[0].slack.messages.map((message) => textOf(message).split('\n')[0]);
      const pressed = fleet.names
        .slice(0, KILLS)
        .map((name) => new RegExp(`${name}: .*short of memory`));
      const posts = [/have the same leak/, ...pressed].map(
        (alert) => headlines.filter((headline) => alert.test(headline)).length,
      );
      return [
        {
          what: 'Sweeps that gave every node its verdict, after a replica was killed in the middle',
          measured: `${whole} of ${KILLS}`,
          target: 'all',
          holds: whole === KILLS,
        },
        {
          what: 'How often the leak and each pressure were posted meanwhile',
          measured: `${posts.join(', ')}, in ${headlines.length} messages`,
          target: 'once each',
          holds: posts.every((count) => count === 1) && headlines.length === posts.length,
        },
      ];
    },
  );
}

/** `grow` starts replicas until there are that many. */
async function withReplicas(
  settings: Record<string, string>,
  measure: (grow: (count: number) => Promise<Bot[]>, fleet: SimulatedFleet) => Promise<Figure[]>,
): Promise<Figure[]> {
  const fleet = await startSimulatedFleet({ size: NODES, redis: true });
  const slack = await startSlackStandIn();
  const env = { ...fleet.env, SWEEP_INTERVAL: `${INTERVAL_MS}ms`, ...settings };
  const bots: Bot[] = [];
  const grow = async (count: number) => {
    while (bots.length < count) bots.push(await startBot(env, slack));
    return bots;
  };
  try {
    await fleet.age();
    return await measure(grow, fleet);
  } finally {
    await Promise.all(bots.map((bot) => bot.close()));
    await Promise.all([slack.close(), fleet.close()]);
  }
}

const sweepsOf = (bots: readonly Bot[]) => bots.flatMap(({ sweeps }) => sweeps);

/** One at a time, since `until` gives up sooner than a slow machine gets through a round. */
async function afterSweeps(bots: readonly Bot[], count: number): Promise<void> {
  const before = sweepsOf(bots).length;
  for (let goal = before + 1; goal <= before + count; goal++) {
    await bots.at(-1)!.until(() => sweepsOf(bots).length >= goal);
  }
}

/** The first sweeps open connections and warm the compiler up. */
async function cpuPerSweep(bots: readonly Bot[]): Promise<number[]> {
  await afterSweeps(bots, 2 * bots.length);
  const before = bots.map((bot) => bot.cpuMs());
  await afterSweeps(bots, SWEEPS);
  return bots.map((bot, at) => (bot.cpuMs() - before[at]) / SWEEPS);
}

async function untilShardsAreShared({ store }: SimulatedFleet): Promise<void> {
  const deadlineMs = Date.now() + 2 * MINUTE_MS;
  while ((await store.keys('lease:shard/')).length < 2) {
    if (Date.now() > deadlineMs) throw new Error('No sweep was shared');
    await sleep(50);
  }
}
