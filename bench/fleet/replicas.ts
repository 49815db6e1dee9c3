import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from '../../src/diagnosis/statistics.ts';
import { MINUTE_MS, SECOND_MS } from '../../src/model/units.ts';
import { startBot } from './bot-process.ts';
import type { Figure } from './figure.ts';
import { CLUSTER, type SimulatedFleet, startSimulatedFleet } from './simulated-fleet.ts';

const NODES = 5000;
const SWEEPS = 4;
const INTERVAL_MS = 20 * SECOND_MS;
const KILLS = 3;

type Bot = Awaited<ReturnType<typeof startBot>>;

/** How real replicas on one Redis share the sweeps of one cluster, and what killing some does. */
export async function replicaShares(): Promise<Figure[]> {
  const fleet = await startSimulatedFleet({ size: NODES, redis: true });
  const env = { ...fleet.env, SWEEP_INTERVAL: `${INTERVAL_MS}ms`, SWEEP_MAX_PROFILES: '0' };
  const bots: Bot[] = [];
  try {
    for (let sweep = 0; sweep < 12; sweep++) await fleet.fastForward();
    bots.push(await startBot(env));
    const [alone] = await cpuOverSweeps(bots);
    while (bots.length < 4) bots.push(await startBot(env));
    const shared = await cpuOverSweeps(bots);
    const shares = shared.map((cpuMs) => cpuMs / sum(shared));
    const whole = await sweepsThroughKills(bots, fleet);
    return [
      {
        what: "Each replica's share of one cluster's CPU, with 4 replicas",
        measured: shares.map((share) => `${Math.round(100 * share)}%`).join(', '),
        target: 'none over 35%',
        holds: Math.max(...shares) <= 0.35,
      },
      {
        what: 'Total CPU with 4 replicas, against 1',
        measured: `${(sum(shared) / alone).toFixed(2)}× (${sum(shared) / SWEEPS} ms and ${alone / SWEEPS} ms a sweep)`,
        target: '1.2× or less',
        holds: sum(shared) <= 1.2 * alone,
      },
      {
        what: 'Sweeps that read every node, after a replica was killed in the middle',
        measured: `${whole} of ${KILLS}`,
        target: 'all',
        holds: whole === KILLS,
      },
    ];
  } finally {
    await Promise.all(bots.map((bot) => bot.close()));
    await fleet.close();
  }
}

const sweepsOf = (bots: readonly Bot[]): number => sum(bots.map(({ sweeps }) => sweeps.length));

function afterSweeps(bots: readonly Bot[], count: number): Promise<void> {
  const goal = sweepsOf(bots) + count;
  return bots.at(-1)!.until(() => sweepsOf(bots) >= goal);
}

/** The first two sweeps open connections and warm the compiler up. */
async function cpuOverSweeps(bots: readonly Bot[]): Promise<number[]> {
  await afterSweeps(bots, 2);
  const before = bots.map((bot) => bot.cpuMs());
  await afterSweeps(bots, SWEEPS);
  return bots.map((bot, at) => bot.cpuMs() - before[at]);
}

async function sweepsThroughKills(bots: readonly Bot[], { store, tables }: SimulatedFleet) {
  const isReading = async () => (await store.keys('lease:shard/')).length > 1;
  let whole = 0;
  for (const bot of bots.slice(0, KILLS)) {
    const deadlineMs = Date.now() + 2 * MINUTE_MS;
    while (!(await isReading()) && Date.now() < deadlineMs) await sleep(50);
    bot.kill();
    await afterSweeps(bots, 1);
    const summary = await tables.sweeps.get(CLUSTER);
    if (!summary?.problem && summary?.counts.healthy === NODES) whole++;
  }
  return whole;
}
