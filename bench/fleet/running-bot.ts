import { setTimeout as sleep } from 'node:timers/promises';
import { MIB, SECOND_MS, formatBytes } from '../../src/model/units.ts';
import { startBot } from './bot-process.ts';
import { type Figure, quantile } from './figure.ts';
import { startSimulatedFleet } from './simulated-fleet.ts';

const SWEEPS = 2;
const INTERVAL_MS = 120 * SECOND_MS;
const COMMAND_EVERY_MS = 100;
const COMMANDS_PER_CHECK = 50;

/** A real bot sweeps 5,000 nodes, with its usual profiles, while people type commands. */
export async function runningBot({ redis }: { redis: boolean }): Promise<Figure[]> {
  const fleet = await startSimulatedFleet({ size: 5000, redis });
  for (let sweep = 0; sweep < 12; sweep++) await fleet.fastForward();
  const acks: Promise<{ atMs: number; latencyMs: number }>[] = [];
  const restingBytes: number[] = [];
  const bot = await startBot({ ...fleet.env, SWEEP_INTERVAL: `${INTERVAL_MS}ms` });
  const type = () => {
    const text = acks.length % COMMANDS_PER_CHECK === 0 ? `node-${acks.length % 5000}` : 'help';
    const atMs = Date.now();
    const ack = bot.slack.command(text).catch(() => ({ latencyMs: Infinity }));
    acks.push(ack.then(({ latencyMs }) => ({ atMs, latencyMs })));
  };
  try {
    for (let sweep = 1; sweep <= SWEEPS; sweep++) {
      const typing = setInterval(type, COMMAND_EVERY_MS);
      await bot.until(() => bot.sweeps.length >= sweep).finally(() => clearInterval(typing));
      await fleet.advance();
      await sleep(Math.max(0, bot.sweeps.at(-1)!.startMs + INTERVAL_MS - SECOND_MS - Date.now()));
      restingBytes.push(bot.rssBytes());
    }
    const latenciesMs = (await Promise.all(acks))
      .filter(({ atMs }) =>
        bot.sweeps.some(({ startMs, endMs }) => atMs >= startMs && atMs <= endMs),
      )
      .map(({ latencyMs }) => latencyMs);
    const [p99Ms, rssBytes] = [quantile(latenciesMs, 0.99), Math.max(...restingBytes)];
    return [
      {
        what: 'Acknowledging a command during a sweep of 5,000',
        measured: `p99 ${p99Ms.toFixed(0)} ms, longest ${Math.max(...latenciesMs).toFixed(0)} ms, of ${latenciesMs.length}`,
        target: 'p99 under 200 ms',
        holds: p99Ms < 200,
      },
      {
        what: "The bot's RSS at 5,000 nodes, between checks",
        measured: `${restingBytes.map(formatBytes).join(', ')}; peak ${formatBytes(bot.peakRssBytes())}`,
        target: '256 MiB or less',
        holds: rssBytes <= 256 * MIB,
      },
    ];
  } finally {
    await bot.close();
    await fleet.close();
  }
}
