import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type AppOptions, startApp } from '../app.ts';
import { loadConfig, secretsOf } from '../platform/config/config.ts';
import type { Env } from '../platform/config/read-settings.ts';
import { type OnStop, startInOrder } from '../platform/system/lifetime.ts';
import { createLog } from '../platform/system/log.ts';
import { DemoAlertmanager } from './alertmanager.ts';
import { type ReplayCluster, startReplayCluster } from './cluster/replay-cluster.ts';
import { demoFleet, demoHistory, realScene, REPLAYED_SCENE } from './fleet.ts';
import { startPageServer } from './page-server.ts';
import {
  APPROVER,
  SECOND_APPROVER,
  SECOND_CHANNEL,
  type SlackStandIn,
  startSlackStandIn,
} from './slack/stand-in.ts';

export interface DemoOptions {
  readonly port?: number;
  /** In place of the replayed cluster. */
  readonly real?: RealCluster;
}

export interface RealCluster {
  readonly context?: string;
  /** Only what `REAL_CLUSTER_SETTING` matches is taken from it. */
  readonly env: Env;
  /** Told of each restart that holds up the demo's end. */
  readonly onWait: (node: string) => void;
}

export interface Demo {
  readonly url: string;
  /** The context of the real cluster, if there is one. */
  readonly realCluster: string | null;
  readonly slack: SlackStandIn;
  readonly replay: ReplayCluster | null;
  /** Resolves once the bot has answered all that was said to it. */
  readonly answered: () => Promise<unknown>;
  readonly stop: () => Promise<void>;
}

/** How to reach the cluster and restart in it. A real bot's Slack and Redis must stay out of reach. */
const REAL_CLUSTER_SETTING =
  /^(KUBECONFIG$|INSPECT_NODES$|KUBELET_|RESTART_(?!APPROVERS|SECOND_APPROVER))/;

/** The unmodified bot between a Slack stand-in and a cluster, with a page to use it from. */
export function startDemo(options: DemoOptions = {}): Promise<Demo> {
  return startInOrder((onStop) => assemble(options, onStop));
}

async function assemble({ port, real }: DemoOptions, onStop: OnStop): Promise<Omit<Demo, 'stop'>> {
  const dataDir = await mkdtemp(join(tmpdir(), 'kubelet-check-demo-'));
  onStop(() => rm(dataDir, { recursive: true, force: true }));
  const slack = await startSlackStandIn();
  onStop(slack.close);
  const replay = real
    ? null
    : await startReplayCluster({ context: 'demo', nodes: demoFleet(Date.now()) });
  if (replay) onStop(replay.close);

  const clusterSettings = replay
    ? {
        KUBECONFIG: replay.kubeconfig,
        RESTART_SETTLE: '2s',
        RESTART_RUNTIME: 'true',
        INSPECT_NODES: 'true',
        RESTART_STANDING_MAX: '30d',
      }
    : Object.fromEntries(
        Object.entries(real?.env ?? {}).filter(([name]) => REAL_CLUSTER_SETTING.test(name)),
      );
  const settings = {
    ...clusterSettings,
    ...slack.env,
    PORT: '0',
    LOG_LEVEL: 'warn',
    DATA_DIR: dataDir,
    RESTART_APPROVERS: APPROVER,
    ALERT_CHANNEL: SECOND_CHANNEL,
    ALERT_MENTION: APPROVER,
    WEBHOOK_TOKEN: randomUUID(),
  };
  const config = loadConfig(settings, real?.context);
  const app = await startApp(config, {
    log: createLog({ level: config.LOG_LEVEL, secrets: secretsOf(config) }),
    past: replay ? pastOf(replay) : [],
  });
  onStop(() => app.stop());
  const realCluster = real ? (app.contexts[0] ?? null) : null;
  const scene = realCluster === null ? REPLAYED_SCENE : realScene(realCluster);
  const bot = { port: app.port, token: settings.WEBHOOK_TOKEN };
  const page = await startPageServer(
    slack,
    scene,
    port,
    replay && new DemoAlertmanager(replay, bot),
  );
  onStop(page.close);
  // The store ends with the demo, and nothing else would prove a real restart or remove its pod.
  if (real) onStop(() => app.windDown(real.onWait));
  // A scheduled digest would be hours away. Someone else asks, so that the page shows only the result.
  await slack.command('digest now', { user: SECOND_APPROVER, channel: SECOND_CHANNEL });
  return { url: page.url, realCluster, slack, replay, answered: app.answered };
}

function pastOf(replay: ReplayCluster): AppOptions['past'] {
  const nowMs = Date.now();
  return demoFleet(nowMs).map(({ name, uid = '' }) => ({
    target: { cluster: replay.context, node: name },
    uid,
    readings: demoHistory(replay, name, nowMs),
    accounts: replay.accounts(name),
  }));
}
