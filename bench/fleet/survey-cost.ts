import { type Figure, costOf } from './figure.ts';
import { startSimulatedFleet } from './simulated-fleet.ts';

const NODES = 2000;
const SWEEPS_PER_ROUND = 12;

/** What it costs to watch the whole node, over a round in which every node is surveyed once. */
export async function surveyCost({ redis }: { redis: boolean }): Promise<Figure[]> {
  const fleets = [
    await startSimulatedFleet({ size: NODES, redis }),
    await startSimulatedFleet({ size: NODES, redis, wholeNode: false }),
  ];
  const cpuMs = [0, 0];
  try {
    for (let sweep = 0; sweep < 2 * SWEEPS_PER_ROUND; sweep++) {
      for (const fleet of fleets) await fleet.fastForward();
    }
    for (let sweep = -1; sweep < SWEEPS_PER_ROUND; sweep++) {
      for (const [at, fleet] of fleets.entries()) {
        await fleet.advance();
        const cost = await costOf(() => fleet.sweep());
        // The first sweep opens the connections.
        if (sweep >= 0) cpuMs[at] += cost.cpuMs / SWEEPS_PER_ROUND;
      }
    }
  } finally {
    await Promise.all(fleets.map((fleet) => fleet.close()));
  }
  const [whole, alone] = cpuMs;
  return [
    {
      what: "A sweep's CPU over a round, against watching kubelets alone",
      measured: `${(whole / alone).toFixed(2)}× (${Math.round(whole)} ms and ${Math.round(alone)} ms)`,
      target: '1.25× or less',
      holds: whole <= 1.25 * alone,
    },
  ];
}
