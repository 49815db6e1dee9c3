import { type Figure, costOf, ratioFigure } from './figure.ts';
import { startSimulatedFleet } from './simulated-fleet.ts';

const NODES = 2000;
const SWEEPS_PER_ROUND = 12;

/** What it costs to watch the whole node, over a round in which every node is surveyed once. */
export async function surveyCost({ redis }: { redis: boolean }): Promise<Figure[]> {
  const fleets = [
    await startSimulatedFleet({ size: NODES, redis }),
    await startSimulatedFleet({ size: NODES, redis, wholeNode: false }),
  ];
  const cpuMs: [number, number] = [0, 0];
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
  return [ratioFigure("A sweep's CPU over a round, against watching kubelets alone", cpuMs, 1.25)];
}
