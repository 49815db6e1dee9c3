import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { startSlackStandIn } from '../../src/demo/slack/stand-in.ts';
import { KIB, MINUTE_MS } from '../../src/core/node/units.ts';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
/** Linux counts CPU time in hundredths of a second. */
const TICK_MS = 10;

export type Bot = Awaited<ReturnType<typeof startBot>>;
type Slack = Awaited<ReturnType<typeof startSlackStandIn>>;

export interface Sweep {
  readonly cluster: string;
  readonly startMs: number;
  readonly endMs: number;
  readonly healthy: number;
  readonly leak: number;
}

/** `kubelet-check serve` as it ships, against the Slack stand-in. Replicas share one. */
export async function startBot(env: Record<string, string>, shared?: Slack) {
  const slack = shared ?? (await startSlackStandIn());
  const connected = slack.connections();
  const bot = spawn(process.execPath, [MAIN, 'serve'], {
    env: {
      PATH: process.env.PATH,
      HOME: process.env.HOME,
      NODE_OPTIONS: process.env.NODE_OPTIONS,
      PORT: '0',
      ...slack.env,
      ...env,
    },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  process.once('exit', () => bot.kill());
  const exited = once(bot, 'exit');
  const sweeps: Sweep[] = [];
  createInterface(bot.stdout).on('line', (line) => {
    if (/"level":"(warn|error)"/.test(line)) console.error(line);
    if (!line.includes('"Swept"')) return;
    const { cluster, time, durationMs, healthy, leak } = JSON.parse(line);
    const endMs = Date.parse(time);
    sweeps.push({ cluster, startMs: endMs - durationMs, endMs, healthy, leak });
  });
  async function until(done: () => boolean, everyMs = 50) {
    const deadlineMs = Date.now() + 5 * MINUTE_MS;
    while (!done()) {
      if (bot.exitCode !== null || Date.now() > deadlineMs) throw new Error('The bot is stuck');
      await sleep(everyMs);
    }
  }
  await until(() => slack.connections() > connected);
  const status = () => readFileSync(`/proc/${bot.pid}/status`, 'utf8');
  return {
    slack,
    sweeps,
    until,
    rssBytes: () => Number(/VmRSS:\s*(\d+)/.exec(status())![1]) * KIB,
    peakRssBytes: () => Number(/VmHWM:\s*(\d+)/.exec(status())![1]) * KIB,
    cpuMs: () => cpuMsOf(bot.pid!, 'own'),
    kill: () => bot.kill('SIGKILL'),
    async close() {
      bot.kill();
      await exited;
      if (!shared) await slack.close();
    },
  };
}

export function cpuMsOf(pid: number, whose: 'own' | 'children'): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ');
  const at = whose === 'own' ? 11 : 13;
  return (Number(fields[at]) + Number(fields[at + 1])) * TICK_MS;
}
