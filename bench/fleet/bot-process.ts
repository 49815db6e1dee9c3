import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { startSlackStandIn } from '../../src/demo/slack/stand-in.ts';
import { KIB, MINUTE_MS } from '../../src/core/node/units.ts';

export const THIS_BUILD = new URL('../../', import.meta.url);
const REMOTE_CONTROL = new URL('remote-control.mjs', import.meta.url);
const DOCKERFILE = readFileSync(new URL('Dockerfile', THIS_BUILD), 'utf8');
/** As in the image, unless the person who runs the benchmark sets them. */
export const MEMORY_ENV = Object.fromEntries(
  ['NODE_OPTIONS', 'MALLOC_ARENA_MAX'].map((name) => [
    name,
    process.env[name] ?? new RegExp(`^ENV ${name}="?([^"\n]*)`, 'm').exec(DOCKERFILE)![1],
  ]),
);

export type Bot = Awaited<ReturnType<typeof startBot>>;

export interface Sweep {
  readonly cluster: string;
  readonly startMs: number;
  readonly endMs: number;
  readonly healthy: number;
  readonly leak: number;
}

export interface BotOptions {
  /** Replicas share one. */
  readonly slack?: Awaited<ReturnType<typeof startSlackStandIn>>;
  /** Where its clock starts. */
  readonly nowMs?: number;
  /** A folder with a `dist`. */
  readonly build?: URL;
  /** The Node to run it on. */
  readonly execPath?: string;
}

/** `kubelet-check serve` as it ships, against the Slack stand-in. */
export async function startBot(env: Record<string, string>, options: BotOptions = {}) {
  const { nowMs = Date.now(), build = THIS_BUILD, execPath } = options;
  const slack = options.slack ?? (await startSlackStandIn());
  const connected = slack.connections();
  const bot = fork(new URL('dist/cli/main.js', build), ['serve'], {
    execPath,
    execArgv: ['--expose-gc', '--import', REMOTE_CONTROL.href],
    env: {
      PATH: process.env.PATH,
      HOME: process.env.HOME,
      ...MEMORY_ENV,
      BENCH_CLOCK_MODULE: new URL('dist/platform/system/clock.js', build).href,
      BENCH_AHEAD_MS: String(nowMs - Date.now()),
      PORT: '0',
      ...slack.env,
      ...env,
    },
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  const exited = once(bot, 'exit');
  const sweeps: Sweep[] = [];
  createInterface(bot.stdout!).on('line', (line) => {
    if (/"level":"(warn|error|fatal)"/.test(line)) console.error(line);
    if (!line.includes('"Swept"')) return;
    const { cluster, time, durationMs, healthy, leak } = JSON.parse(line);
    const endMs = Date.parse(time);
    sweeps.push({ cluster, startMs: endMs - durationMs, endMs, healthy, leak });
  });
  async function until(done: () => boolean, everyMs = 20) {
    const deadlineMs = Date.now() + 5 * MINUTE_MS;
    while (!done()) {
      if (bot.exitCode !== null || Date.now() > deadlineMs) throw new Error('The bot is stuck');
      await sleep(everyMs);
    }
  }
  async function ask(question: string, value?: number): Promise<number> {
    bot.send([question, value]);
    return (await once(bot, 'message'))[0];
  }
  await until(() => slack.connections() > connected);
  const status = () => readFileSync(`/proc/${bot.pid}/status`, 'utf8');
  return {
    slack,
    sweeps,
    until,
    skip: (ms: number) => ask('skip', ms),
    /** Of all its threads. */
    cpuMs: () => ask('cpuMs'),
    /** After a full collection. */
    heapBytes: () => ask('heapBytes'),
    rssBytes: () => Number(/VmRSS:\s*(\d+)/.exec(status())![1]) * KIB,
    peakRssBytes: () => Number(/VmHWM:\s*(\d+)/.exec(status())![1]) * KIB,
    kill: () => bot.kill('SIGKILL'),
    close: async () => {
      bot.kill();
      await exited;
      if (!options.slack) await slack.close();
    },
  };
}
