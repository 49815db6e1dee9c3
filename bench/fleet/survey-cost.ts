import { type Figure, ratioFigure } from './figure.ts';
import { startSweeper } from './running-bot.ts';
import { startSimulatedFleet } from './simulated-fleet.ts';

const NODES = 1000;
const SWEEPS_PER_ROUND = 12;

/** What it costs to watch the whole node, over a round in which every node is surveyed once. */
export async function surveyCost({ redis }: { redis: boolean }): Promise<Figure[]> {
  const sides = [];
  const cpuMs: [number, number] = [0, 0];
  try {
    for (const wholeNode of [true, false]) {
      const fleet = await startSimulatedFleet({ size: NODES, redis, wholeNode });
      await fleet.age(2 * SWEEPS_PER_ROUND);
      const bot = await startSweeper(fleet, { env: { SWEEP_MAX_PROFILES: '0' } });
      sides.push({ fleet, bot });
      await bot.swept();
    }
    for (let sweep = 0; sweep < SWEEPS_PER_ROUND; sweep++) {
      for (const [at, { bot }] of sides.entries()) {
        cpuMs[at] += (await bot.sweep()).cpuMs / SWEEPS_PER_ROUND;
      }
    }
  } finally {
    for (const { fleet, bot } of sides) await bot.close().then(fleet.close);
  }
  return [ratioFigure("A sweep's CPU over a round, against watching kubelets alone", cpuMs, 1.25)];
}
