import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { startFeatures } from '../../src/app.ts';
import { BUILT_IN_CATALOGUE as catalogue } from '../../src/core/diagnosis/catalogue.ts';
import { MINUTE_MS } from '../../src/core/node/units.ts';
import { SECOND_CHANNEL, textOf } from '../../src/demo/slack/stand-in.ts';
import { withPending } from '../../src/features/nodes/rules/node-history.ts';
import { Access } from '../../src/platform/access/access.ts';
import { loadConfig } from '../../src/platform/config/config.ts';
import { createMetrics } from '../../src/platform/http/metrics.ts';
import { openClusters } from '../../src/platform/open-clusters.ts';
import { homeOf } from '../../src/platform/slack/connection.ts';
import { Messages } from '../../src/platform/slack/messages.ts';
import { Messenger } from '../../src/platform/slack/messenger.ts';
import { SlackPeople } from '../../src/platform/slack/slack-people.ts';
import { openSlackWire } from '../../src/platform/slack/web-client.ts';
import { AuditLog } from '../../src/platform/store/audit-log.ts';
import { SYSTEM_CLOCK } from '../../src/platform/system/clock.ts';
import { SILENT_LOG as log } from '../../src/platform/system/log.ts';
import { testSlack } from './bot.ts';
import { type FaultyNode, startFaultyCluster } from './faulty-cluster.ts';
import { kubeletOn, storageOn, testStore } from './stores.ts';

export async function testCluster(context: string, nodes: FaultyNode[]) {
  const cluster = await startFaultyCluster({ context, nodes });
  onTestFinished(() => cluster.close());
  return cluster;
}

export function configFile(content: object) {
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-fleet-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'config.yaml'), JSON.stringify(content));
  return join(folder, 'config.yaml');
}

export const clustersEnv = (...replays) => ({
  KUBECONFIG: replays.map(({ kubeconfig }) => kubeconfig).join(delimiter),
  CLUSTERS: replays.map(({ context }) => context).join(),
});

/** The fleet's real parts, with its jobs run by hand and a clock that the test moves. */
export async function testFleet(nodes: FaultyNode[], env = {}) {
  const { slack } = await testSlack();
  const replay = await testCluster('prod', nodes);
  const alerts = { ALERT_CHANNEL: SECOND_CHANNEL, ALERT_MIN_SEVERITY: 'low' };
  const config = loadConfig({ ...slack.env, ...clustersEnv(replay), ...alerts, ...env });
  const clock = { ...SYSTEM_CLOCK, atMs: Date.now(), nowMs: () => clock.atMs };
  const store = await testStore();
  const clusters = await openClusters(config, clock);
  onTestFinished(() => clusters.forEach(({ api }) => api.close()));
  const wire = openSlackWire(config, log);
  const people = new SlackPeople(wire.client, homeOf(wire));
  const nudged: string[] = [];
  const queue = {
    nudge: (name: string) => void nudged.push(name),
    runNow: (name: string) => runOnly(name),
  };
  const access = new Access(config.channels, clusters, people);
  const messenger = new Messenger(wire);
  const { jobs, uses } = startFeatures(
    {
      config,
      clusters,
      catalogue,
      store,
      audit: new AuditLog(store, log),
      jobs: queue,
      access,
      people,
      messages: new Messages({ store, messenger, access, jobs: queue, clock, log }),
      metrics: createMetrics({ clusters, slackConnected: () => true }),
      clock,
      log,
    },
    async () => 'test',
  );
  const storage = storageOn(store);
  const runOnly = (name: string) =>
    jobs.find((job) => job.name === name)!.run(new AbortController().signal, async () => false);
  /** Messages that failed earlier get their next try first. */
  const run = async (name: string) => {
    for (const each of ['messages/alarms', 'messages/posts', name]) await runOnly(each);
  };
  const asked = (part: string) =>
    replay.requests.filter(({ path }) => path.endsWith(part)).map(({ path }) => path.split('/')[4]);
  return {
    ...storage,
    ...uses,
    store,
    clusters,
    catalogue,
    clock,
    /** How many readings of a node are kept, in its history or waiting to join it. */
    readingsKept: async (node: string) => {
      const target = kubeletOn('prod', node);
      const [history, tracked] = [
        await storage.nodes.history(target),
        await storage.nodes.tracked(target),
      ];
      return withPending(history!.readings, tracked!.pending);
    },
    runNudged: () => Promise.all(nudged.splice(0).map(run)),
    slack,
    replay,
    asked,
    cluster: clusters[0]!,
    sendDigests: () => run('digests'),
    said: () => slack.messages.filter(({ files }) => files.length === 0).map(textOf),
    sweep: async (afterMs = 5 * MINUTE_MS) => {
      clock.atMs += afterMs;
      await run('sweep/prod');
      return (await storage.tables.sweeps.get('prod'))!;
    },
  };
}
