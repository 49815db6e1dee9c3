import { expect, test } from 'vitest';
import { SYSTEM_CLOCK } from '../../../src/platform/system/clock.ts';
import { APPROVER, NON_APPROVER } from '../../../src/demo/slack/cast.ts';
import { textOf } from '../../../src/demo/slack/message.ts';
import { HOUR_MS } from '../../../src/core/node/units.ts';
import { times } from '../sweep/samples.ts';
import { LEAKING, actionsOf, testBot } from '../../support/bot.ts';
import { storageOn } from '../../support/stores.ts';
import { eventually } from '../../support/time.ts';

const leaking = (name: string) => ({ ...LEAKING, name });

/** The calls to the API server, other than a sweep's reading of kubelets. */
const otherCalls = ({ requests }, from: number) =>
  requests.slice(from).filter(({ path }) => !/\/proxy\/metrics$|^\/api\/v1\/nodes$/.test(path));

test('a check, `all` and a digest only read the cluster, and leave no request or audit entry', async () => {
  const { ask, cluster, backend } = await testBot();
  for (const command of ['node-1', 'all', 'digest now']) {
    expect(actionsOf(await ask(command, /leak/))).toContain('restart.approve');
  }
  expect(cluster.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
  const { tables, audit } = storageOn(await backend.open());
  expect(await tables.ledgers.get('replay')).toMatchObject({
    approvals: [],
    restarts: [],
    outbox: [],
  });
  expect(await audit.read()).toEqual([]);
});

test('a view of ten leaking nodes asks nothing about any of them, until someone plans a restart', async () => {
  const { slack, ask, press, cluster, backend } = await testBot({ nodes: times(10, leaking) });
  await ask('all', /10 leaking/);
  const from = cluster.requests.length;
  const all = await ask('all', /10 leaking/);
  expect(otherCalls(cluster, from)).toEqual([]);
  expect(textOf(all)).toContain('[Plan 10 restarts…]');

  cluster.changeNode('node-3', { cordoned: true });
  const offer = await press(all, 'restart.review', /Restart 9 kubelets/, { user: NON_APPROVER });
  expect(textOf(offer)).toMatch(/node-3: This node is cordoned/);
  expect(cluster.restarts).toEqual([]);
  await slack.click(offer, 'restart.approve');
  await eventually(() => cluster.restarts).not.toEqual([]);
  const [first] = await storageOn(await backend.open()).audit.read();
  expect(first).toMatchObject({ event: 'requested', by: NON_APPROVER });
});

test("a single node's button shows its hazards, and takes one click from a summary or a list", async () => {
  const picky = { metadata: { name: 'picky' }, spec: { nodeSelector: { disk: 'ssd' } } };
  const { slack, ask, seen, cluster, backend } = await testBot({
    nodes: [{ ...LEAKING, pods: [picky] }],
  });
  const summary = await ask('node-1', /would kill 1 pod/);
  const all = await ask('all', /would kill 1 pod/);
  await slack.click(all, 'restart.override');
  await seen(/kubelet restarted/);
  // Nobody pressed the summary's button, which must not stay as it was.
  await eventually(() => textOf(summary)).toMatch(/kubelet restarted/);
  expect(cluster.restartCount('node-1')).toBe(1);
  const { audit } = storageOn(await backend.open());
  await eventually(async () =>
    (await audit.read()).map(({ event, by }) => `${event} ${by}`),
  ).toEqual([`requested ${APPROVER}`, `approved ${APPROVER}`, 'started null', 'restarted null']);
});

test("a check's button is over once it was declined or has expired", async () => {
  const clock = { ...SYSTEM_CLOCK, aheadMs: 0, nowMs: () => Date.now() + clock.aheadMs };
  const { slack, ask, press, cluster } = await testBot({ clock });
  const declined = await ask('node-1', /leaking/);
  await slack.click(declined, 'restart.decline');
  await eventually(() => textOf(declined)).toMatch(/restart declined/);
  const expired = await ask('node-1', /leaking/);
  await press(declined, 'restart.approve', /request is over/, { stale: true });
  clock.aheadMs = 13 * HOUR_MS;
  await press(expired, 'restart.approve', /request is over/, { stale: true });
  expect(cluster.restarts).toEqual([]);
});
