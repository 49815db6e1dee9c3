import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from 'es-toolkit/math';
import { loadConfig } from '../../src/platform/config/config.ts';
import { type BotOptions, startBot } from './bot-process.ts';
import type { Cost } from './figure.ts';
import { SWEEP_INTERVAL_MS } from './recorded-bodies.ts';
import { CLUSTER, type SimulatedFleet } from './simulated-fleet.ts';
import type { Change } from './cluster-server.ts';
import { Queue } from 'bullmq';
import { KEY_PREFIX, redisConnection } from '../../src/platform/store/redis-connection.ts';

export interface SweeperOptions extends BotOptions {
  readonly env?: Record<string, string>;
  /** What every node must be found to be, or the run measured something else. */
  readonly verdict?: 'healthy' | 'leak';
}

export type Sweeper = Awaited<ReturnType<typeof startSweeper>>;

/** A bot that sweeps a fleet as it starts, and again whenever it is told that five minutes have passed. */
export async function startSweeper(fleet: SimulatedFleet, options: SweeperOptions = {}) {
  const { verdict = 'healthy' } = options;
  const last = await fleet.nodes.tracked({ cluster: CLUSTER, node: 'node-0' });
  await fleet.advance();
  // By the store, since the fleets of older commits do not tell their time.
  const nowMs = last ? last.triedAtMs + SWEEP_INTERVAL_MS : fleet.nowMs();
  const env = { ...fleet.env, ...options.env };
  const bot = await startBot(env, { ...options, nowMs });
  let rounds = 1;

  /** Waits for the round that is under way. */
  async function swept(): Promise<void> {
    await bot.until(() => bot.sweeps.length >= rounds * fleet.clusters);
    const found = sum(bot.sweeps.slice(-fleet.clusters).map((sweep) => sweep[verdict]));
    if (
      found !== fleet.clusters * fleet.names.length ||
      bot.sweeps.length > rounds * fleet.clusters
    ) {
      throw new Error(`Round ${rounds} of sweeps gave ${found} nodes the verdict ${verdict}`);
    }
  }

  async function sweep(change?: Change): Promise<Cost> {
    await swept();
    await fleet.advance(change);
    const [startMs, startCpuMs] = [performance.now(), await bot.cpuMs()];
    rounds++;
    await bot.skip(SWEEP_INTERVAL_MS);
    if (env.REDIS_URL) await queueSweeps(env);
    await swept();
    const wallMs = performance.now() - startMs;
    // Alerts are decided after a sweep is logged, and belong to its cost.
    await untilIdle(bot);
    return { wallMs, cpuMs: (await bot.cpuMs()) - startCpuMs };
  }
  return { ...bot, swept, sweep };
}

async function untilIdle({ cpuMs }: { cpuMs: () => Promise<number> }): Promise<void> {
  for (let before = -Infinity, now = await cpuMs(); now - before > 5; now = await cpuMs()) {
    before = now;
    await sleep(25);
  }
}

/** BullMQ's ticks do not follow the bot's clock. */
async function queueSweeps(env: Record<string, string>): Promise<void> {
  const config = loadConfig(env);
  const queue = new Queue('heavy', { connection: redisConnection(config), prefix: KEY_PREFIX });
  for (const { name } of config.clusters) {
    await queue.add(`sweep/${name}`, { triedBy: [] }, { removeOnComplete: true });
  }
  await queue.close();
}
