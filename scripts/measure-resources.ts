// What the chart's requests and limits rest on. Run `npm run build` first, and use the image's Node.
import { Redis } from 'ioredis';
import { startSweeper } from '../bench/fleet/running-bot.ts';
import { startSimulatedFleet } from '../bench/fleet/simulated-fleet.ts';
import { formatBytes } from '../src/core/node/units.ts';

const SWEEPS = 3;
const size = Number(process.argv[2] ?? 5000);

const fleet = await startSimulatedFleet({ size, redis: true });
await fleet.age();
const redis = new Redis(fleet.env.REDIS_URL!);
const bot = await startSweeper(fleet);
try {
  await bot.swept();
  for (let sweep = 1; sweep <= SWEEPS; sweep++) {
    const cpuMs = sweep === 1 ? await bot.cpuMs() : (await bot.sweep()).cpuMs;
    const stored = Number(/^used_memory:(\d+)/m.exec(await redis.info('memory'))![1]);
    console.log(
      `Sweep ${sweep} of ${size} nodes: ${(cpuMs / 1000).toFixed(1)} s of CPU,`,
      `peak RSS so far ${formatBytes(bot.peakRssBytes())}, Redis ${formatBytes(stored)}`,
    );
  }
} finally {
  redis.disconnect();
  await bot.close();
  await fleet.close();
}
