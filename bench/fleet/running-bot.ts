import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from 'es-toolkit/math';
import { SECOND_MS } from '../../src/core/node/units.ts';
import { startBot } from './bot-process.ts';
import type { Figure } from './figure.ts';
import { CLUSTER, type SimulatedFleet } from './simulated-fleet.ts';
import { Typist } from './typist.ts';

export interface RunOptions {
  /** Ends the sentence "during sweeps…". */
  readonly when: string;
  readonly intervalMs: number;
  readonly env?: Record<string, string>;
  /** What every node must be found to be, or the run measured something else. */
  readonly verdict?: 'healthy' | 'leak';
  readonly typedRounds?: number;
}

export interface Run {
  readonly acks: Figure;
  /** Of the last round, in which nobody types. */
  readonly cpuMs: number;
  /** The most just before a sweep. */
  readonly restingBytes: number;
  readonly peakBytes: number;
}

/** A real bot sweeps a fleet in rounds, while people type commands in all but the last. */
export async function runBot(fleet: SimulatedFleet, options: RunOptions): Promise<Run> {
  const { when, intervalMs, verdict = 'healthy', typedRounds = 3 } = options;
  const bot = await startBot({ ...fleet.env, SWEEP_INTERVAL: `${intervalMs}ms`, ...options.env });
  const startMs = Date.now();
  const typist = new Typist(
    bot.slack,
    fleet.names.map((name) => `${CLUSTER}/${name}`),
  );
  const swept = (rounds: number) => bot.until(() => bot.sweeps.length >= rounds * fleet.clusters);
  const restingBytes: number[] = [];
  try {
    for (let round = 1; round <= typedRounds; round++) {
      await typist.during(swept(round));
      await fleet.advance();
      const restMs = startMs + round * intervalMs - 2 * SECOND_MS - Date.now();
      if (restMs < 0) throw new Error(`A sweep ${when} took longer than its interval`);
      await sleep(restMs);
      restingBytes.push(bot.rssBytes());
    }
    const cpuBeforeMs = bot.cpuMs();
    await swept(typedRounds + 1);
    const found = sum(bot.sweeps.slice(-fleet.clusters).map((sweep) => sweep[verdict]));
    if (found !== fleet.clusters * fleet.names.length) {
      throw new Error(`A sweep ${when} gave only ${found} nodes the verdict ${verdict}`);
    }
    return {
      acks: await typist.figure(when, bot.sweeps),
      cpuMs: bot.cpuMs() - cpuBeforeMs,
      restingBytes: Math.max(...restingBytes),
      peakBytes: bot.peakRssBytes(),
    };
  } finally {
    await bot.close();
  }
}
