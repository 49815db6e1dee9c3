import { expect, onTestFinished, test } from 'vitest';
import { GIB, HOUR_MS, MIB, MINUTE_MS } from '../../../src/core/node/units.ts';
import { APPROVER, textOf } from '../../../src/demo/slack/stand-in.ts';
import { startDemo } from '../../../src/demo/start-demo.ts';
import { inspectionPod } from '../../../src/features/inspect/inspection-pod.ts';
import { SCRIPT } from '../../../src/features/inspect/script.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { runCli } from '../../support/bot-process.ts';
import { actionsOf, chatWith, HEALTHY, testBot } from '../../support/bot.ts';
import { jumpTime, passTime, useTestTime } from '../../support/time.ts';

const ON = { INSPECT_NODES: 'true', RESTART_APPROVERS: '' };
const FULL = {
  name: 'node-1',
  capacityBytes: 4 * GIB,
  availableBytes: 80 * MIB,
  memoryPressure: true,
  unitBytes: { shipper: 3 * GIB },
};
const INSIDE = /Inside the node/;
const later = (ms: number) => jumpTime(ms, () => undefined);
const created = (bot) =>
  bot.cluster.requests.filter(({ method, path }) => method === 'POST' && path.endsWith('/pods'));

test('the button names the unit, later checks remember it, and a second look says what grew', async () => {
  const bot = await testBot({ nodes: [FULL, HEALTHY], env: ON });
  expect(actionsOf(await bot.ask('node-2', /node-2/))).not.toContain('check.inspect');
  const summary = await bot.ask('node-1', /node-1/);
  expect(textOf(summary)).not.toContain('shipper');
  const first = await bot.press(summary, 'check.inspect', INSIDE);
  expect(textOf(first)).toMatch(/3(\.0)? GiB +shipper\.service/);
  expect(bot.cluster.pods).toEqual([]);
  expect(textOf(await bot.ask('node-1', /node-1/))).toContain('shipper.service');

  await jumpTime(5 * MINUTE_MS, () =>
    bot.cluster.changeNode('node-1', {
      unitBytes: { shipper: 3 * GIB + 50 * MIB, agent: GIB / 8 },
    }),
  );
  const second = textOf(await bot.press(first, 'check.inspect', /the change in 5/));
  expect(second).toMatch(/\+50 MiB shipper\.service\n.* new agent\.service\n.* flat /);

  await later(2 * HOUR_MS);
  expect(textOf(await bot.ask('node-1', /node-1/))).not.toContain('shipper');
  const trail = JSON.parse((await runCli(['audit', '--json'], bot.backend.env)).stdout);
  const entry = { event: 'inspection', by: APPROVER, node: 'node-1' };
  expect(trail).toMatchObject([entry, entry]);
});

test('what an inspection found does not outlast the memory', async () => {
  const bot = await testBot({ nodes: [FULL], env: ON });
  await bot.ask('inspect node-1', INSIDE);
  await jumpTime(5 * MINUTE_MS, () =>
    bot.cluster.changeNode('node-1', { availableBytes: 3 * GIB, memoryPressure: false }),
  );
  expect(textOf(await bot.ask('node-1', /node-1/))).toMatch(/^(?!.*shipper).*healthy/s);
});

test('it is off by default, and the script is there all the same', async () => {
  const bot = await testBot({ nodes: [FULL] });
  await bot.ask('inspect node-1', /is off.*INSPECT_NODES.*--script/s);
  expect(textOf(await bot.ask('inspect --script', /kubectl debug/))).toContain(SCRIPT);
  await bot.ask('inspect', /Say which node/);
  await bot.ask('inspect ndoe-1', /Did you mean/);
  const { stderr } = await runCli(['inspect', 'node-1'], { KUBECONFIG: bot.cluster.kubeconfig });
  expect(stderr).toContain('INSPECT_NODES');
  expect(created(bot)).toEqual([]);
});

test('a node and a cluster each have a limit', async () => {
  const nodes = Array.from({ length: 21 }, (_, at) => ({ name: `n${at}x` }));
  const bot = await testBot({ nodes, env: ON });
  bot.cluster.denyPods('no');
  for (const { name } of nodes.slice(0, 20)) {
    await later(10_000);
    await bot.ask(`inspect ${name}`, /would not accept the inspection pod/);
  }
  await bot.ask('inspect n19x', /A node takes at most 1 inspection in 30/);
  await bot.ask('inspect n20x', /A cluster takes at most 20 inspections in 10/);
  expect(created(bot)).toHaveLength(20);
  await later(10 * MINUTE_MS);
  bot.cluster.denyPods(null);
  await bot.ask('inspect n20x', INSIDE);
});

test('a node that cannot run the pod says why, and keeps none', async () => {
  const nodes = [
    { name: 'down', ready: false },
    { name: 'windows', operatingSystem: 'windows' },
    { name: 'no-image', restart: 'image-unpullable' },
    { name: 'stuck', failure: 'down' },
    { name: 'other' },
  ];
  const bot = await testBot({ nodes, env: ON });
  await bot.ask('inspect down', /not Ready.*--script/s);
  await bot.ask('inspect windows', /runs Windows/);
  await bot.ask('inspect no-image', /cannot be pulled/);
  const ended = (terminated) => ({ containerStatuses: [{ state: { terminated } }] });
  for (const [status, words] of [
    [{ phase: 'Failed', reason: 'OutOfpods', message: 'full' }, /rejected it \(OutOfpods/],
    [ended({ exitCode: 137, reason: 'OOMKilled' }), /status 137 \(OOMKilled\)/],
    [ended({ exitCode: 0, message: 'COUNT RSSANON UNIT COMMAND\n' }), /listed no process/],
  ] as const) {
    await jumpTime(MINUTE_MS, () => (bot.cluster.state.runPod = (pod) => (pod.status = status)));
    await bot.ask('inspect other', words);
  }
  await bot.slack.command('inspect stuck');
  await expect.poll(() => bot.cluster.pods).toHaveLength(1);
  // The bot begins its wait only once the API server has answered, so one jump could come too early.
  const podsAfterJump = () => {
    useTestTime().jump(10_000);
    return bot.cluster.pods;
  };
  await expect.poll(podsAfterJump).toEqual([]);
  await bot.seen(/did not finish within 30/);
});

test('the pod of a bot that crashed is removed, and is not taken for a restart', async () => {
  const bot = await testBot({ env: { INSPECT_NODES: 'true' } });
  bot.cluster.state.createPod(inspectionPod('node-2', loadConfig({}).clusters[0]));
  await bot.ask('inspect node-2', /being inspected already/);
  expect(bot.cluster.pods).toHaveLength(1);
  await passTime(3 * MINUTE_MS);
  expect(bot.cluster.pods).toEqual([]);
  await bot.ask('restart node-1', /needs approval/);
});

test('in a terminal it prints the table, JSON or the script', async () => {
  const { cluster } = await testBot({ nodes: [FULL] });
  const env = { KUBECONFIG: cluster.kubeconfig, INSPECT_NODES: 'true' };
  expect((await runCli(['inspect', 'node-1'], env)).stdout).toMatch(/Inside the node\n.*shipper/);
  const json = JSON.parse((await runCli(['inspect', 'node-1', '--json'], env)).stdout);
  expect(json.inspection.holders[0]).toEqual({
    kind: 'host',
    name: 'shipper.service',
    bytes: 3 * GIB,
  });
  expect((await runCli(['inspect', '--script'], {})).stdout).toBe(`${SCRIPT}\n`);
  expect(cluster.pods).toEqual([]);
});

test('the demo shows an inspection', async () => {
  const demo = await startDemo({ port: 0 });
  onTestFinished(demo.stop);
  const { ask, press } = chatWith(demo.slack);
  await ask('node-10', /Who holds it/);
  const answer = await press(await ask('node-11', /Who holds it/), 'check.inspect', INSIDE);
  expect(textOf(answer)).toMatch(/^[^\n]*backup-agent\.service/);
});
