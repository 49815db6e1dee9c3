import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Checker } from '../../src/check/checker.ts';
import { SavedProfiles } from '../../src/check/saved-profiles.ts';
import { SYSTEM_CLOCK } from '../../src/clock.ts';
import { openClusters } from '../../src/cluster/open-clusters.ts';
import { loadConfig } from '../../src/config.ts';
import { type NodeSpec, startReplayCluster } from '../../src/demo/cluster/replay-cluster.ts';
import { SECOND_CHANNEL, textOf } from '../../src/demo/slack/stand-in.ts';
import { BUILT_IN_CATALOGUE as catalogue } from '../../src/diagnosis/catalogue.ts';
import { FleetMemory } from '../../src/fleet/fleet-memory.ts';
import { Audit } from '../../src/restart/audit.ts';
import { createFleet } from '../../src/slack/fleet/create-fleet.ts';
import { Messenger } from '../../src/slack/messenger.ts';
import { openSlackWire } from '../../src/slack/web-client.ts';
import { MINUTE_MS } from '../../src/units.ts';
import { testSlack } from '../support/bot.ts';
import { SILENT_LOG as log, testStore } from '../support/stores.ts';

export async function testCluster(context: string, nodes: NodeSpec[]) {
  const cluster = await startReplayCluster({ context, nodes });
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
export async function testFleet(nodes: NodeSpec[], env = {}) {
  const { slack } = await testSlack();
  const replay = await testCluster('prod', nodes);
  const alerts = { ALERT_CHANNEL: SECOND_CHANNEL, ALERT_MIN_SEVERITY: 'low' };
  const config = loadConfig({ ...slack.env, ...clustersEnv(replay), ...alerts, ...env });
  const clock = { ...SYSTEM_CLOCK, atMs: Date.now(), nowMs: () => clock.atMs };
  const store = await testStore();
  const clusters = openClusters(config, clock);
  onTestFinished(() => clusters.forEach(({ api }) => api.close()));
  const memory = new FleetMemory(store);
  const savedProfiles = new SavedProfiles(store);
  const parts = { config, clusters, store, memory, catalogue, savedProfiles, clock, log };
  const { jobs } = createFleet({
    ...parts,
    checker: new Checker(catalogue, memory, clock),
    audit: new Audit(store),
    messenger: new Messenger(openSlackWire(config, log)),
    restartBlocks: async () => [],
  });
  const run = (name: string) =>
    jobs.find((job) => job.name === name)!.run(new AbortController().signal);
  const asked = (part: string) =>
    replay.requests.filter(({ path }) => path.endsWith(part)).map(({ path }) => path.split('/')[4]);
  return {
    ...parts,
    slack,
    replay,
    asked,
    cluster: clusters[0]!,
    sendDigests: () => run('digests'),
    said: () => slack.messages.filter(({ files }) => files.length === 0).map(textOf),
    sweep: async (afterMs = 5 * MINUTE_MS) => {
      clock.atMs += afterMs;
      await run('sweep/prod');
      return (await memory.lastSweep('prod'))!;
    },
  };
}
