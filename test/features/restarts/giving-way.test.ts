import { describe, expect, onTestFinished, test } from 'vitest';
import { askForBlockers } from '../../../src/platform/alertmanager/blocking-alerts.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { textOf } from '../../../src/demo/slack/stand-in.ts';
import { HOUR_MS, MINUTE_MS } from '../../../src/core/node/units.ts';
import { HAS_ALERTMANAGER, startAlertmanager } from '../../support/alertmanager.ts';
import { movableClock, testBot } from '../../support/bot.ts';
import { eventually } from '../../support/time.ts';

async function alertmanager(config?: object) {
  const server = await startAlertmanager(config);
  onTestFinished(server.stop);
  return server;
}

describe.skipIf(!HAS_ALERTMANAGER)('with a real Alertmanager', () => {
  test('a blocking alert holds an approved restart until it is silenced', async () => {
    const server = await alertmanager();
    const clock = movableClock();
    const env = {
      ALERTMANAGER_URL: server.url,
      RESTART_BLOCKING_ALERTS: 'EtcdNoLeader,KubeAPIDown',
    };
    const { slack, ask, cluster } = await testBot({ env, clock });
    const request = await ask('restart node-2', /needs approval/);
    await server.fire({ alertname: 'Watchdog' }, { alertname: 'EtcdNoLeader' });
    await slack.click(request, 'restart.approve');
    await eventually(() => textOf(request)).toMatch(/on hold while EtcdNoLeader is firing/);
    expect(cluster.restarts).toEqual([]);

    await server.silence({ alertname: 'EtcdNoLeader' });
    clock.aheadMs += 11_000;
    await ask('restart node-1', /needs approval/);
    await eventually(() => textOf(request)).toMatch(/kubelet restarted/);
  });

  test('one that cannot be asked holds restarts too, until the approval lapses', async () => {
    const server = await alertmanager();
    const clock = movableClock();
    const env = { ALERTMANAGER_URL: server.url, RESTART_BLOCKING_ALERTS: 'EtcdNoLeader' };
    const { slack, ask, cluster } = await testBot({ env, clock });
    await server.stop();
    const request = await ask('restart node-2 --now it is evicting', /node-2: restart/);
    await eventually(() => textOf(request)).toMatch(/Alertmanager cannot be asked/);
    clock.aheadMs += 13 * HOUR_MS;
    await slack.command('restart node-1');
    await eventually(() => textOf(request)).toMatch(/held for alerts for over 12 hours/);
    expect(cluster.restarts).toEqual([]);
  });

  test("inhibited alerts count; resolved ones, other clusters' and like names do not", async () => {
    const server = await alertmanager({
      route: { receiver: 'nobody' },
      receivers: [{ name: 'nobody' }],
      inhibit_rules: [
        { source_matchers: ['alertname=Big'], target_matchers: ['alertname=Inhibited'] },
      ],
    });
    const ask = (url: string) => {
      const RESTART_BLOCKING_ALERTS = 'Inhibited,Over,Elsewhere,Here,Aliased,Disk.Full';
      const env = {
        ALERTMANAGER_URL: url,
        RESTART_BLOCKING_ALERTS,
        PROMETHEUS_CLUSTER_LABEL: 'cluster',
        ALERT_CLUSTER_NAMES: 'eu-west',
      };
      return askForBlockers('prod', loadConfig(env).clusters[0]!);
    };
    expect(await ask(server.url)).toBeNull();
    await server.fire(
      ...['Big', 'Inhibited', 'Over', 'HereToo', 'Disk_Full'].map((alertname) => ({ alertname })),
      { alertname: 'Elsewhere', cluster: 'staging' },
      { alertname: 'Here', cluster: 'prod' },
      { alertname: 'Aliased', cluster: 'EU_West' },
    );
    await server.resolve({ alertname: 'Over' });
    await eventually(() => ask(`${server.url}/`)).toEqual({
      firing: ['Inhibited', 'Here', 'Aliased'],
    });
    expect(await ask(`${server.url}/wrong`)).toEqual({
      unasked: expect.stringContaining('HTTP 404'),
    });
  });
});

test('blocking alerts with no Alertmanager are a mistake in the settings', () => {
  expect(() => loadConfig({ RESTART_BLOCKING_ALERTS: 'EtcdNoLeader' })).toThrow(/ALERTMANAGER_URL/);
});

test('a node that another maintainer has marked is passed over', async () => {
  const machine = (state: string, desiredConfig: string) =>
    Object.fromEntries(
      Object.entries({ state, currentConfig: 'one', desiredConfig }).map(([key, value]) => [
        `machineconfiguration.openshift.io/${key}`,
        value,
      ]),
    );
  const { ask, cluster } = await testBot({
    nodes: [
      { name: 'kured', annotations: { 'weave.works/kured-reboot-in-progress': 'now' } },
      { name: 'working', annotations: machine('Working', 'one') },
      { name: 'behind', annotations: machine('Done', 'two') },
      { name: 'current', annotations: machine('Done', 'one') },
      ...['locked', 'expired', 'leased'].map((name) => ({ name })),
    ],
  });
  const created = new Date(Date.now() - 10 * MINUTE_MS).toISOString();
  const locks = [
    { nodeID: 'locked', created, TTL: 0 },
    { nodeID: 'expired', created, TTL: 60e9 },
  ];
  cluster.objects.set('/apis/apps/v1/namespaces/kube-system/daemonsets/kured', {
    kind: 'DaemonSet',
    metadata: {
      annotations: { 'weave.works/kured-node-lock': JSON.stringify({ maxOwners: 2, locks }) },
    },
  });
  cluster.objects.set('/apis/coordination.k8s.io/v1/namespaces/medik8s-leases/leases/node-leased', {
    kind: 'Lease',
    metadata: { name: 'node-leased' },
    spec: { holderIdentity: 'nhc', renewTime: created, leaseDurationSeconds: 3600 },
  });
  const offer = textOf(
    await ask('restart kured working behind current locked expired leased', /rolling/),
  );
  expect(offer).toMatch(/in this order: current, expired\./);
  expect(offer).toMatch(/for kured: .*kured is rebooting/);
  expect(offer).toMatch(/for working, behind: .*OpenShift is updating/);
  expect(offer).toMatch(/for locked: .*reboot lock/);
  expect(offer).toMatch(/for leased: .*medik8s/);

  // Without the right to read the locks, the marks on the Node still count.
  cluster.denied.add('get daemonsets');
  await ask('restart locked', /needs approval/);
  await ask('restart kured', /kured is rebooting/);
});
