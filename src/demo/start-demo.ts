import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startApp } from '../app.ts';
import { loadKubeConfig } from '../cluster/kubeconfig.ts';
import { type Config, loadConfig, secretsOf } from '../config.ts';
import type { Env } from '../config/read-settings.ts';
import { FleetMemory } from '../fleet/fleet-memory.ts';
import { type OnStop, startInOrder } from '../lifetime.ts';
import { createLog, type Log } from '../log.ts';
import { openStore } from '../store/open-store.ts';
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
}

export interface Demo {
  readonly url: string;
  /** The context of the real cluster, if there is one. */
  readonly realCluster: string | null;
  readonly slack: SlackStandIn;
  readonly replay: ReplayCluster | null;
  readonly stop: () => Promise<void>;
}

/** How to reach the cluster and restart in it. A real bot's Slack and Redis must stay out of reach. */
const REAL_CLUSTER_SETTING = /^(KUBECONFIG$|KUBELET_|RESTART_(?!APPROVERS|SECOND_APPROVER))/;

/** The unmodified bot between a Slack stand-in and a cluster, with a page to use it from. */
export function startDemo(options: DemoOptions = {}): Promise<Demo> {
  return startInOrder((onStop) => assemble(options, onStop));
}

async function assemble({ port, real }: DemoOptions, onStop: OnStop): Promise<Omit<Demo, 'stop'>> {
  const realCluster = real
    ? loadKubeConfig(real.env.KUBECONFIG || null, real.context ?? null).context
    : null;
  const dataDir = await mkdtemp(join(tmpdir(), 'kubelet-check-demo-'));
  onStop(() => rm(dataDir, { recursive: true, force: true }));
  const slack = await startSlackStandIn();
  onStop(slack.close);
  const page = await startPageServer(
    slack,
    realCluster === null ? REPLAYED_SCENE : realScene(realCluster),
    port,
  );
  onStop(page.close);
  const replay = real
    ? null
    : await startReplayCluster({ context: 'demo', nodes: demoFleet(Date.now()) });
  if (replay) onStop(replay.close);

  const clusterSettings = replay
    ? { KUBECONFIG: replay.kubeconfig, RESTART_SETTLE: '2s' }
    : Object.fromEntries(
        Object.entries(real?.env ?? {}).filter(([name]) => REAL_CLUSTER_SETTING.test(name)),
      );
  const settings = {
    ...clusterSettings,
    ...slack.env,
    PORT: '0',
    DATA_DIR: dataDir,
    RESTART_APPROVERS: APPROVER,
    ALERT_CHANNEL: SECOND_CHANNEL,
  };
  const config = loadConfig(settings, real?.context);
  const log = createLog({ level: 'warn', secrets: secretsOf(config) });
  if (replay) await seedHistory(replay, config, log);
  const app = await startApp(config, { log });
  onStop(() => app.stop());
  // A scheduled digest would be hours away. Someone else asks, so that the page shows only the result.
  await slack.command('digest now', { user: SECOND_APPROVER, channel: SECOND_CHANNEL });
  return { url: page.url, realCluster, slack, replay };
}

async function seedHistory(replay: ReplayCluster, config: Config, log: Log): Promise<void> {
  const nowMs = Date.now();
  const store = await openStore(config, log);
  try {
    const memory = new FleetMemory(store);
    for (const { name, uid = '' } of demoFleet(nowMs)) {
      await memory.seed(replay.context, { name, uid }, demoHistory(replay, name, nowMs));
    }
  } finally {
    await store.close();
  }
}
