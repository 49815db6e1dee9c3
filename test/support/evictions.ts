import { readFileSync } from 'node:fs';
import { loadRecording } from '../../src/demo/cluster/recording.ts';
import { testBot } from './bot.ts';
import { jumpTime, passTime } from './time.ts';

/** recordings/README.md says what each is. */
export type Stage = 'before' | 'filling' | 'pressure' | 'evicted' | 'deleted' | 'later';

export function stagesOf(series: string) {
  const file = new URL(`../../recordings/evictions/${series}/stages.txt`, import.meta.url);
  const lines = readFileSync(file, 'utf8').trim().split('\n');
  return lines.map((line) => line.split(' ')[1] as Stage);
}

/**
 * The real bot beside `node-1`, which lives through a series of recordings/evictions. The bot first
 * sees it at the first snapshot of the stage `from`, and sweeps it whenever a sweep is due.
 */
export async function botWithEviction(
  series: string,
  { from = 'before' as Stage, stretch = 10, env = {} } = {},
) {
  const stages = stagesOf(series);
  const recording = `evictions/${series}` as const;
  let snapshot = stages.indexOf(from);
  const bot = await testBot({
    nodes: [{ name: 'node-1', recording, snapshot, stretch }],
    env: { SWEEP_INTERVAL: '5m', ...env },
  });
  const node = bot.cluster.state.nodes.get('node-1')!;
  await passTime(0);

  /** Goes on to the last snapshot of that stage. */
  async function playTo(stage: Stage) {
    while (snapshot < stages.lastIndexOf(stage)) {
      const { atMs } = loadRecording(recording, ++snapshot).reading;
      // Sweeps on the way would read the snapshot before again, as if the node had stood still.
      await jumpTime(node.toPresent(atMs) - node.clock.nowMs(), () =>
        bot.cluster.changeNode('node-1', { snapshot }),
      );
    }
  }
  return { ...bot, playTo };
}
