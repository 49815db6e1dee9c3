import { KIB, MIB, formatBytes } from '../../src/core/node/units.ts';
import { type Figure, median } from './figure.ts';
import { startSweeper } from './running-bot.ts';
import { startSimulatedFleet } from './simulated-fleet.ts';

const SWEEPS = 200;
const REPLACED_PER_SWEEP = 10;
/** Keeping 400 bytes of each node that left, or 20 of each reading, would be more. */
const FLAT_BYTES = 512 * KIB;

export async function heapGrowth({ redis }: { redis: boolean }): Promise<Figure[]> {
  const fleet = await startSimulatedFleet({ size: 200, redis });
  const bot = await startSweeper(fleet, { env: { SWEEP_MAX_PROFILES: '1' } });
  const heapBytes: number[] = [];
  try {
    for (let sweep = 0; sweep < SWEEPS; sweep++) {
      await bot.sweep({ replaced: REPLACED_PER_SWEEP });
      heapBytes.push(await bot.heapBytes());
    }
  } finally {
    await bot.close();
    await fleet.close();
  }
  const [early, late] = [median(heapBytes.slice(40, 60)), median(heapBytes.slice(-20))];
  const mib = (bytes: number) => `${(bytes / MIB).toFixed(2)} MiB`;
  return [
    {
      what: 'Heap over 200 sweeps of 200 nodes, 2,000 of them replaced',
      measured: `${mib(early)} around sweep 50, ${mib(late)} around sweep 190`,
      target: `flat: within ${formatBytes(FLAT_BYTES)}`,
      holds: late - early <= FLAT_BYTES,
    },
  ];
}
