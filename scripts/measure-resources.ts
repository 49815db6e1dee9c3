// What the chart's requests and limits rest on. Run `npm run build` first, and use the image's Node.
import { Redis } from 'ioredis';
import { startBot } from '../bench/fleet/bot-process.ts';
import { startSimulatedFleet } from '../bench/fleet/simulated-fleet.ts';
import { formatBytes } from '../src/core/node/units.ts';

const SWEEPS = 3;
const size = Number(process.argv[2] ?? 5000);

const fleet = await startSimulatedFleet({ size, redis: true });
const redis = new Redis(fleet.env.REDIS_URL!);
const bot = await startBot({ ...fleet.env, SWEEP_INTERVAL: '60s' });
try {
  let cpuMs = 0;
  for (let sweep = 1; sweep <= SWEEPS; sweep++) {
    await bot.until(() => bot.sweeps.length >= sweep);
    const stored = Number(/^used_memory:(\d+)/m.exec(await redis.info('memory'))![1]);
    console.log(
      `Sweep ${sweep} of ${size} nodes: ${((bot.cpuMs() - cpuMs) / 1000).toFixed(1)} s of CPU,`,
      `peak RSS so far ${formatBytes(bot.peakRssBytes())}, Redis ${formatBytes(stored)}`,
    );
    cpuMs = bot.cpuMs();
    await fleet.advance();
  }
} finally {
  redis.disconnect();
  await bot.close();
  await fleet.close();
}
