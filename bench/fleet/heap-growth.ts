import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { KIB, MIB, formatBytes } from '../../src/core/node/units.ts';
import { type Figure, median } from './figure.ts';
import { startSimulatedFleet } from './simulated-fleet.ts';

const SWEEPS = 200;
const REPLACED_PER_SWEEP = 10;
/** Keeping 400 bytes of each node that left, or 8 of each reading, would be more. */
const FLAT_BYTES = 512 * KIB;

export async function heapGrowth({ redis }: { redis: boolean }): Promise<Figure[]> {
  setFlagsFromString('--expose-gc');
  const collect: () => void = runInNewContext('gc');
  const fleet = await startSimulatedFleet({ size: 500, redis, profiles: 1 });
  const heapBytes: number[] = [];
  try {
    for (let sweep = 0; sweep < SWEEPS; sweep++) {
      await fleet.advance({ replaced: REPLACED_PER_SWEEP });
      await fleet.sweep();
      await nextTurn();
      collect();
      heapBytes.push(process.memoryUsage().heapUsed);
    }
  } finally {
    await fleet.close();
  }
  const [early, late] = [median(heapBytes.slice(40, 60)), median(heapBytes.slice(-20))];
  const mib = (bytes: number) => `${(bytes / MIB).toFixed(2)} MiB`;
  return [
    {
      what: 'Heap over 200 sweeps of 500 nodes, 2,000 of them replaced',
      measured: `${mib(early)} around sweep 50, ${mib(late)} around sweep 190`,
      target: `flat: within ${formatBytes(FLAT_BYTES)}`,
      holds: late - early <= FLAT_BYTES,
    },
  ];
}
