import { kubeletOn } from '../../test/support/stores.ts';
import type { Figure } from './figure.ts';
import { startSweeper } from './running-bot.ts';
import { CLUSTER, startSimulatedFleet } from './simulated-fleet.ts';

const NODES = 20;

export async function storedSize({ redis }: { redis: boolean }): Promise<Figure[]> {
  const fleet = await startSimulatedFleet({ size: NODES, redis });
  try {
    const bot = await startSweeper(fleet, { env: { SWEEP_MAX_PROFILES: `${NODES}` } });
    await bot.swept().finally(bot.close);
    const { readings: history, baseline } = (await fleet.nodes.history(
      kubeletOn(CLUSTER, 'node-0'),
    ))!;
    if (baseline === null) throw new Error('The sweep kept no baseline');
    const keys = await fleet.store.keys('');
    const bytes =
      Buffer.byteLength([...keys, ...(await Promise.all(keys.map(fleet.store.get)))].join('')) /
      NODES;
    return [
      {
        what: 'Stored for a node: 30 days of history and a baseline',
        measured: `${(bytes / 1000).toFixed(1)} KB, with ${history.length} readings`,
        target: '50 KB or less',
        holds: bytes <= 50_000,
      },
    ];
  } finally {
    await fleet.close();
  }
}
