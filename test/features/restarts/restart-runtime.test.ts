import { expect, test } from 'vitest';
import { textOf } from '../../../src/demo/slack/stand-in.ts';
import { COMMANDS } from '../../../src/features/restarts/rules/host-scripts.ts';
import { runCli } from '../../support/bot-process.ts';
import { HEALTHY, LEAKING, testBot } from '../../support/bot.ts';
import { eventually } from '../../support/time.ts';

const APPROVE = 'restart.approve';
const ON = { RESTART_RUNTIME: 'true' };

test('containerd is not restarted until the operator allows it', async () => {
  const { ask, cluster } = await testBot();
  await ask('restart node-2 --runtime', /runtime are off[^]*RESTART_RUNTIME/);
  await ask('restart node-1 node-2 --runtime', /runtime are off/);
  expect(
    cluster.requests.filter(({ method, path }) => method !== 'GET' && !path.includes('/leases')),
  ).toEqual([]);
});

test('many clicks restart containerd once, and leave a request for the kubelet open', async () => {
  const { slack, ask, cluster, backend } = await testBot({ env: ON });
  const kubelet = await ask('restart node-2', /a kubelet restart needs approval/);
  const runtime = await ask(
    'restart —runtime node-2',
    /containerd restart[^]*\[Restart containerd\]/,
  );
  await Promise.all([1, 2, 3].map(() => slack.click(runtime, APPROVE, { stale: true })));
  await eventually(() => textOf(runtime)).toMatch(/node-2: containerd restarted, approved by/);

  const containers = cluster.restarts.map(({ pod }) => pod.spec!.containers[0]!);
  expect(containers.map(({ command, args }) => [command, args![2]])).toEqual([
    [COMMANDS.runtime, 'containerd'],
  ]);
  expect(textOf(kubelet)).toMatch(/needs approval/);
  await eventually(() => cluster.events.map(({ reason }) => reason)).toEqual([
    'RuntimeRestartStarted',
    'RuntimeRestarted',
  ]);
  const trail = JSON.parse((await runCli(['audit', '--json'], backend.env)).stdout);
  expect(trail).toContainEqual(
    expect.objectContaining({ event: 'restarted', component: 'runtime' }),
  );
  // The node's cooldown is for both programs.
  await ask('restart node-2', /cooldown/);
});

test('a near miss of a name offers no button, which would be for the kubelet', async () => {
  const { ask } = await testBot({ env: ON });
  expect(textOf(await ask('restart ndoe-2 --runtime', /Nothing was asked for/))).not.toContain('[');
});

test('several nodes make a rolling restart of containerd', async () => {
  const { slack, ask, cluster } = await testBot({ env: ON, nodes: [HEALTHY, { name: 'node-3' }] });
  const offer = await ask(
    'restart node-2 node-3 --runtime',
    /\[Restart containerd on 2 nodes, one by one\]/,
  );
  await slack.click(offer, APPROVE);
  await eventually(() => textOf(offer)).toMatch(/done: containerd restarted on 2 of 2 nodes/);
  expect(cluster.restarts.map(({ pod }) => pod.spec!.containers[0]!.args![2])).toEqual([
    'containerd',
    'containerd',
  ]);
});

const LEAKY = {
  name: 'node-3',
  uid: 'three',
  recording: 'runtime-exec-leak',
  stretch: 75,
} as const;

test('a leaking containerd gets its own button, in a check and in `all`', async () => {
  const { slack, ask } = await testBot({ env: ON, nodes: [LEAKY], withPast: true });
  await ask('all', /\[Restart containerd on node-3\]/);
  const summary = await ask('node-3', /containerd is leaking[^]*\[Restart containerd\]/);
  await slack.click(summary, APPROVE);
  await eventually(() => textOf(summary)).toMatch(
    /🟡 node-3: containerd restarted[^]*RSS \d+ MiB → \d+ MiB/,
  );
  expect(textOf(summary)).not.toMatch(/did not fall/);
  expect(textOf(await ask('node-3', /RSS/))).not.toMatch(/containerd is leaking/);
});

test('a rolling restart of containerd begins where containerd leaks', async () => {
  const { ask } = await testBot({ env: ON, nodes: [LEAKING, LEAKY], withPast: true });
  const offer = await ask('restart node-1 node-3 --runtime', /in this order/);
  expect(textOf(offer)).toMatch(/in this order: \W*node-3\W+node-1/);
});

test('a standing approval restarts a leaking containerd', async () => {
  const nodes = [{ ...LEAKY, capacityBytes: 2 ** 32, availableBytes: 130 * 2 ** 20 }];
  const env = { ...ON, RESTART_STANDING_MAX: '7d' };
  const { slack, ask, cluster } = await testBot({ env, nodes, withPast: true });
  const [command] = /auto-restart \S+/.exec(textOf(await ask('plan for 7d', /will not last/)))!;
  const offer = await ask(`${command} for 7d`, /the bot restart containerd with no click/);
  await slack.click(offer, 'standing.approve');
  await eventually(() => textOf(offer)).toMatch(/So far: 1 restart/);
  expect(cluster.restarts.map(({ pod }) => pod.spec!.containers[0]!.args![2])).toEqual([
    'containerd',
  ]);
});

test('with containerd frozen, nobody is told to restart the kubelet', async () => {
  const nodes = [{ name: 'node-3', notReadyBecause: 'container runtime is down' }];
  const { ask } = await testBot({ nodes, env: { RESTART_ALLOW: 'not-ready' } });
  for (const command of ['restart node-3', 'restart node-3 --runtime']) {
    const answer = await ask(
      command,
      /containerd is not answering[^]*systemctl restart containerd/,
    );
    expect(textOf(answer)).not.toMatch(/Restart the kubelet/);
  }
});
