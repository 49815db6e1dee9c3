import { expect, onTestFinished } from 'vitest';
import { type AppOptions, startApp } from '../../src/app.ts';
import {
  APPROVER,
  buttonsOf,
  type Message,
  SECOND_APPROVER,
  type SlackStandIn,
  textOf,
} from '../../src/demo/slack/stand-in.ts';
import { loadConfig, secretsOf } from '../../src/platform/config/config.ts';
import type { Config } from '../../src/platform/config/types.ts';
import { openJobs } from '../../src/platform/jobs/open-jobs.ts';
import { type Clock, SYSTEM_CLOCK } from '../../src/platform/system/clock.ts';
import { createLog } from '../../src/platform/system/log.ts';
import { type FaultyNode, startFaultyCluster } from './faulty-cluster.ts';
import { startFaultySlack } from './faulty-slack.ts';
import { type StoreKind, testBackend } from './stores.ts';
import { eventually, type TestTime, testTime, useTestTime } from './time.ts';
import { WatchedJobs } from './watched-jobs.ts';

type Env = Record<string, string | undefined>;

export const LEAKING: FaultyNode = {
  name: 'node-1',
  recording: 'context-leak',
  version: 'v1.36.1',
};
export const HEALTHY: FaultyNode = { name: 'node-2' };

/** Restarts on, sweeps off, any free port. */
export const BOT_ENV = {
  PORT: '0',
  SWEEP_INTERVAL: '0',
  RESTART_APPROVERS: `${APPROVER},${SECOND_APPROVER}`,
};

/** A stand-in that fails the test if the bot ever broke one of Slack's limits. */
export async function testSlack(options?: Parameters<typeof startFaultySlack>[0]) {
  const slack = await startFaultySlack(options);
  onTestFinished(async () => {
    await slack.close();
    expect(slack.violations).toEqual([]);
  });
  return { slack, ...chatWith(slack) };
}

export function chatWith(slack: SlackStandIn) {
  /** Waits for a message, from index `from` on, whose text matches. */
  async function seen(pattern: RegExp, from = 0) {
    const recent = () => slack.messages.slice(from);
    let found: Message | undefined;
    const look = () => {
      found = recent().findLast((message) => pattern.test(textOf(message)));
      return found ? 'a match' : recent().map(textOf).join('\n---\n');
    };
    await eventually(look, { message: `no message matches ${pattern}` }).toBe('a match');
    return found!;
  }
  return {
    seen,
    /** Types a command and waits for a new message that matches. */
    ask: async (text: string, pattern: RegExp, options?: { user?: string; channel?: string }) => {
      const from = slack.messages.length;
      await slack.command(text, options);
      return seen(pattern, from);
    },
    /** Clicks and waits for a new message that matches. */
    press: async (
      message: Message,
      actionId: string,
      pattern: RegExp,
      options?: Parameters<SlackStandIn['click']>[2],
    ) => {
      const from = slack.messages.length;
      await slack.click(message, actionId, options);
      return seen(pattern, from);
    },
  };
}

export const actionsOf = (message: Message) => buttonsOf(message).map(({ actionId }) => actionId);

/** The real app in this process, stopped when the test ends. It is on the test's time, if there is one. */
export async function runApp(env: Env, clock: Clock = SYSTEM_CLOCK, past?: AppOptions['past']) {
  const config = loadConfig(env);
  const logLines: string[] = [];
  const destination = { write: (line: string) => void logLines.push(line) };
  const log = createLog({ level: 'debug', secrets: secretsOf(config), destination });
  const time = testTime();
  const app = await (time
    ? startOn(time, config, { log, clock, past })
    : startApp(config, { log, clock, past }));
  onTestFinished(() => app.stop());
  return { app, logLines };
}

async function startOn(time: TestTime, config: Config, options: AppOptions & { clock: Clock }) {
  let jobs: WatchedJobs;
  const hasOwnTime = config.REDIS_URL !== null;
  const app = await startApp(config, {
    ...options,
    clock: { nowMs: () => options.clock.nowMs() + time.skippedMs, sleep: time.sleep },
    openQueue: async (...args) =>
      (jobs = new WatchedJobs(await openJobs(...args), time, { hasOwnTime })),
  });
  time.workers.add({
    answered: app.answered,
    hasJobsToRun: () => jobs.hasJobsToRun(),
    nudgeAll: () => jobs.nudgeAll(),
  });
  return app;
}

/** The real app between the Slack stand-in and a replayed cluster. */
export async function testBot(
  options: {
    nodes?: FaultyNode[];
    env?: Env;
    store?: StoreKind;
    clock?: Clock;
    /** Whether the bot has the recorded past of each node, which then needs a `uid`. */
    withPast?: boolean;
  } = {},
) {
  const clock = useTestTime();
  const chat = await testSlack();
  chat.slack.parts.workspace.nowMs = clock.nowMs;
  const cluster = await startFaultyCluster({
    nodes: options.nodes ?? [LEAKING, HEALTHY],
    downtimeMs: 200,
    clock,
  });
  onTestFinished(() => cluster.close());
  const backend = await testBackend(options.store ?? 'sqlite');
  const env = {
    ...BOT_ENV,
    ...chat.slack.env,
    ...backend.env,
    KUBECONFIG: cluster.kubeconfig,
    RESTART_SETTLE: '0',
    ...options.env,
  };
  const past = (options.withPast ? options.nodes : [])?.map(({ name, uid = '' }) => ({
    target: { cluster: cluster.context, node: name },
    uid,
    readings: cluster.history(name),
    accounts: cluster.accounts(name),
  }));
  return { ...chat, cluster, backend, env, ...(await runApp(env, options.clock, past)) };
}

/** A clock that a test can set wrong: it jumps for the bot alone, and ends no sleep. */
export function movableClock() {
  const clock = { ...SYSTEM_CLOCK, aheadMs: 0, nowMs: () => Date.now() + clock.aheadMs };
  return clock;
}
