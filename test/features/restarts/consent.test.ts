// A restart happens only on consent that still holds: for this cluster, this node and these hazards.
import { describe, expect, onTestFinished, test } from 'vitest';
import { APPROVER, NON_APPROVER, textOf } from '../../../src/demo/slack/stand-in.ts';
import { DAY_MS, GIB, HOUR_MS, MIB, MINUTE_MS } from '../../../src/core/node/units.ts';
import { HEALTHY, LEAKING, movableClock, runApp, testBot, testSlack } from '../../support/bot.ts';
import { type FaultyNode, startFaultyCluster } from '../../support/faulty-cluster.ts';
import { testBackend } from '../../support/stores.ts';

const APPROVE = 'restart.approve';
const CREATE_POD = /^POST .*\/pods$/;
/** The first thing that the bot asks when a restart's turn has come. */
const LIST_RESTART_PODS = /^GET .*\/kubelet-check-restarts\/pods$/;
const NFS_POD = { metadata: { name: 'files' }, spec: { volumes: [{ name: 'v', nfs: {} }] } };

/** With 290 MiB left it is due for a restart, and with 3 GiB it is not. */
const leaking = (name: string, availableBytes = 290 * MIB, more: Partial<FaultyNode> = {}) => ({
  ...LEAKING,
  name,
  uid: name,
  stretch: 75,
  capacityBytes: 8 * GIB,
  availableBytes,
  pods: [{}],
  ...more,
});

async function botWith(nodes: FaultyNode[], options: Parameters<typeof testBot>[0] = {}) {
  const clock = movableClock();
  const env = { RESTART_STANDING_MAX: '30d', ...options.env };
  const bot = await testBot({ nodes, clock, withPast: true, ...options, env });
  const store = await bot.backend.open();
  const ledger = async () => JSON.parse((await store.get('restarts:replay'))!).value;
  return {
    ...bot,
    clock,
    store,
    ledger,
    restarted: () => bot.cluster.restarts.map(({ node }) => node),
    async grant(more = '') {
      const offer = await bot.ask(
        `auto-restart pod-sync-context for 10d ${more}`,
        /needs approval/,
      );
      await bot.slack.click(offer, 'standing.approve');
      await expect.poll(() => textOf(offer)).toMatch(/Restarting whenever needed/);
      return offer;
    },
    /** Lets a restart be queued, and changes the world before its turn comes. */
    async whileQueued(queue: () => Promise<unknown>, change: () => void) {
      bot.cluster.fail({ match: LIST_RESTART_PODS, status: 503, times: Infinity });
      await queue();
      await expect.poll(async () => (await ledger()).restarts[0]?.retry).toBeDefined();
      change();
      bot.cluster.clearFaults();
    },
    /** Has the bot look at its ledger now. */
    prod: () => bot.ask('resume', /./),
  };
}

async function otherCluster(context: string, nodes: FaultyNode[]) {
  const cluster = await startFaultyCluster({ context, nodes, downtimeMs: 200 });
  onTestFinished(() => cluster.close());
  return cluster;
}

describe('after a stop, no new pod is made', () => {
  test.each([
    ['Stop', 503, 'restart node-1 node-2', 'restart.stop'],
    ['Stop', 429, 'restart node-1 node-2', 'restart.stop'],
    ['Cancel', 503, 'restart node-1', 'restart.decline'],
  ])('%s, while the API server answers %d', async (_, status, command, actionId) => {
    const bot = await botWith([leaking('node-1'), leaking('node-2')]);
    const offer = await bot.ask(command, /\[Restart/);
    const tries = () => bot.cluster.requests.filter((r) => r.method === 'POST' && !r.query.dryRun);
    bot.cluster.fail({ match: CREATE_POD, delayMs: 1 }); // The dry run
    bot.cluster.fail({ match: CREATE_POD, status, retryAfterSeconds: 3, times: Infinity });
    await bot.slack.click(offer, APPROVE);
    await expect.poll(() => tries().some(({ path }) => path.endsWith('/pods'))).toBe(true);
    await expect.poll(() => textOf(offer)).toMatch(/\[(Stop|Cancel restart)\]/);
    await bot.slack.click(offer, actionId, { user: NON_APPROVER });
    const request = async () => (await bot.ledger()).restarts[0];
    await expect.poll(async () => (await request()).state.kind).toBe('launched');
    bot.cluster.clearFaults();

    expect((await request()).state.podProblem).toMatch(/could not be created .It was called off/);
    expect([bot.cluster.pods, bot.restarted()]).toEqual([[], []]);
  });
});

describe('a pod that is lost', () => {
  const member = (name: string, more = {}, status = {}) => ({
    metadata: {
      name,
      namespace: 'shop',
      ownerReferences: [{ kind: 'StatefulSet', name: 'db', controller: true }],
      ...more,
    },
    status,
  });
  const nodes = [0, 1, 2].map((index) =>
    leaking(`node-${index}`, (200 + 20 * index) * MIB, {
      pods: [member(`db-${index}`)],
      afterRestart: { pods: [member(`db-${index}`, { uid: 'new' }, { phase: 'Pending' })] },
    } as Partial<FaultyNode>),
  );
  const env = { RESTART_TIMEOUT: '2s' };

  test('stops a rollout, and is named', async () => {
    const bot = await botWith(nodes, { env });
    const offer = await bot.ask('restart node-0 node-1 node-2', /Restart 3 kubelets/);
    await bot.slack.click(offer, APPROVE);
    await expect
      .poll(() => textOf(offer))
      .toMatch(/stopped: 1 of 3[^]*It stopped at node-0: shop\/db-0 is not ready again/);
    expect(bot.restarted()).toEqual(['node-0']);
  });

  test('suspends a standing approval', async () => {
    const bot = await botWith(nodes, { env });
    await bot.grant();
    await bot.seen(/has stopped[^]*node-0 did harm: shop\/db-0 is not ready again/);
    expect(bot.restarted()).toEqual(['node-0']);
  });

  test('ends what was approved apart from it, which does not start meanwhile', async () => {
    const bot = await botWith(nodes, { env: { RESTART_TIMEOUT: '4s', RESTART_CONCURRENCY: '2' } });
    const first = await bot.ask('restart node-0', /needs approval/);
    const second = await bot.ask('restart node-1', /needs approval/);
    await bot.slack.click(first, APPROVE);
    await expect
      .poll(async () => (await bot.ledger()).restarts[0].state)
      .toMatchObject({ kind: 'verifying', troubleSinceMs: expect.any(Number) });
    await bot.slack.click(second, APPROVE);
    await expect.poll(() => textOf(second)).toMatch(/not restarted[^]*node-0 did harm: shop\/db-0/);
    expect(bot.restarted()).toEqual(['node-0']);
  });
});

describe('a hazard that nobody was shown', () => {
  test('has a node after the 50th of a rollout passed over, and named', async () => {
    const picky = { metadata: { name: 'picky' }, spec: { nodeSelector: { disk: 'ssd' } } };
    const node = (name: string, bytes: number, pod: object) =>
      leaking(name, bytes, { pods: [pod] });
    const bot = await botWith([
      ...Array.from({ length: 50 }, (_, index) => node(`left-out-${index}`, 2e8, picky)),
      node('nfs', 1e9, NFS_POD),
      node('plain', 2e9, {}),
    ]);
    const offer = await bot.press(await bot.ask('all', /Plan 52/), 'restart.review', /Restart 2/);
    await bot.slack.click(offer, APPROVE);
    await expect.poll(() => textOf(offer)).toMatch(/done: 1 of 2[^]*nfs [^\n]*NFS: default\/files/);
    expect(bot.restarted()).toEqual(['plain']);
  });

  test("is not one that a rollout's offer showed, to both of its approvers", async () => {
    const nodes = [leaking('nfs', 2e8, { pods: [NFS_POD] }), leaking('plain')];
    const bot = await botWith(nodes, { env: { RESTART_SECOND_APPROVER: 'true' } });
    const offer = await bot.ask('restart nfs plain', /⚠️ nfs: [^\n]*NFS: default\/files/);
    await bot.slack.click(offer, APPROVE);
    await expect.poll(() => textOf(offer)).toMatch(/NFS: default\/files[^]*\[Approve too\]/);
    await bot.slack.click(offer, APPROVE, { user: 'U0APPROVER2' });
    await expect.poll(() => textOf(offer)).toMatch(/done: 2 of 2/);
  });

  test('takes back the approval of a restart that waits, and an older button does not give it', async () => {
    const bot = await botWith([leaking('node-1')]);
    const request = await bot.ask('restart node-1', /needs approval/);
    const older = structuredClone(request);
    await bot.whileQueued(
      () => bot.slack.click(request, APPROVE),
      () => bot.cluster.changeNode('node-1', { pods: [NFS_POD] }),
    );
    await expect.poll(() => textOf(request)).toMatch(/needs approval[^]*NFS: default\/files/);
    await bot.press(older, APPROVE, /NFS: default\/files[^]*Only a person who is shown this/);
    expect(bot.restarted()).toEqual([]);
    await bot.slack.click(request, APPROVE);
    await expect.poll(() => textOf(request)).toMatch(/kubelet restarted/);
  });

  test('makes an emergency wait for a click', async () => {
    const bot = await botWith([leaking('node-1', 2e8, { pods: [NFS_POD] })]);
    const request = await bot.ask('restart node-1 --now evictions', /needs approval[^]*NFS/);
    expect(bot.restarted()).toEqual([]);
    await bot.slack.click(request, APPROVE);
    await expect.poll(() => textOf(request)).toMatch(/kubelet restarted/);
  });

  test.each([
    ['an NFS pod lands', { pods: [NFS_POD] }, /NFS: `default\/files`/],
    ['its labels change', { labels: { pool: 'db' } }, /for nodes with `pool=web`/],
  ])('keeps a standing approval from a node on which %s meanwhile', async (_, change, why) => {
    const bot = await botWith([leaking('web', 290 * MIB, { labels: { pool: 'web' } })]);
    await bot.whileQueued(
      () => bot.grant('-l pool=web'),
      () => bot.cluster.changeNode('web', change),
    );
    await expect.poll(async () => (await bot.store.readLog('audit', {})).join()).toMatch(why);
    expect(bot.restarted()).toEqual([]);
  });

  test("is what another maintainer's lock is, where the bot may not read it", async () => {
    const bot = await botWith([leaking('node-1')]);
    bot.cluster.denied.add('get daemonsets');
    await bot.ask('restart node-1', /Could not check the locks of kured and medik8s/);
  });
});

describe('consent stays with its cluster', () => {
  test('when another one answers to the same name', async () => {
    const bot = await botWith([leaking('node-1', 3 * GIB)]);
    const offer = await bot.grant();
    await bot.app.stop();
    const other = await otherCluster('arn:aws:eks:eu-west-1:2:cluster/replay', [leaking('node-1')]);
    await runApp({ ...bot.env, KUBECONFIG: other.kubeconfig });
    await bot.seen(/Restarts in replay are halted, since another cluster answers to that name/);
    await bot.ask('resume replay', /are resumed/);
    await expect.poll(() => textOf(offer)).toMatch(/is suspended[^]*no longer match the cluster/);
    expect(other.restarts).toEqual([]);
  });

  test.each([
    ['its name changes', { CLUSTERS: 'renamed=replay' }, /knew this cluster as replay/],
    ['Redis comes back empty', {}, /damaged or lost/],
  ])('and so does a pause, when %s while the bot is down', async (_, env, why) => {
    const bot = await botWith([leaking('node-1')], { store: 'redis' });
    await bot.ask('pause', /paused/, { user: NON_APPROVER });
    await bot.app.stop();
    if (!('CLUSTERS' in env)) await bot.store.delete('restarts:replay');
    await runApp({ ...bot.env, ...env });
    expect(textOf(await bot.seen(why))).toContain(`<@${NON_APPROVER}> had paused them`);
    await bot.ask('restart node-1', /are halted/);
    await bot.ask('resume', /are resumed/);
    await bot.ask('restart node-1', /needs approval/);
  });
});

test.each([
  ['while the bot runs', false],
  ['while it is down', true],
])('a store that falls back %s revives no standing approval', async (_, isDown) => {
  const bot = await botWith([leaking('node-1', 3 * GIB)], { store: 'redis' });
  const offer = await bot.grant();
  const snapshot = (await bot.store.get('restarts:replay'))!;
  await bot.ask('auto-restart off', /ended 1 standing approval/);
  if (isDown) await bot.app.stop();
  await bot.store.set('restarts:replay', snapshot);
  if (isDown) await runApp(bot.env);
  else await bot.ask('restart node-1', /are halted/);

  await bot.seen(/No earlier approval counts/);
  await bot.ask('resume', /are resumed/);
  // Its message may have shown its end before the store fell back, and then stays so.
  await expect.poll(() => textOf(offer)).toMatch(/is suspended|has ended/);
  await bot.ask('auto-restart', /; suspended/);
});

describe('without the right to keep a witness', () => {
  test('a click restarts, and a standing approval is refused', async () => {
    const bot = await botWith([leaking('node-1'), leaking('node-2')]);
    bot.cluster.denied.add('create leases');
    const request = await bot.ask('restart node-1', /needs approval/);
    await bot.slack.click(request, APPROVE);
    await expect.poll(() => textOf(request)).toMatch(/kubelet restarted/);
    await bot.ask('auto-restart pod-sync-context for 10d', /may not keep its Lease[^]*doctor/);
  });

  test('one that stands outlasts a moment of refusals, and then stops aloud', async () => {
    const bot = await botWith([leaking('node-1', 3 * GIB)]);
    await bot.grant();
    bot.cluster.denied.add('get leases');
    await bot.ask('pause', /paused/);
    await expect.poll(async () => (await bot.ledger()).unwitnessedSinceMs).toBeDefined();
    await bot.ask('auto-restart', /; given by/);
    bot.clock.aheadMs = 11 * MINUTE_MS;
    await bot.prod();
    await bot.seen(/has stopped[^]*may not keep its Lease/);
  });
});

describe('a clock that jumps', () => {
  test.each([20, -20])('%d days and comes back ends no standing approval', async (days) => {
    const bot = await botWith([leaking('node-1', 3 * GIB)]);
    await bot.grant();
    const grant = async () => (await bot.ledger()).approvals[0];
    const before = await grant();
    bot.clock.aheadMs = days * DAY_MS;
    await bot.prod();
    await expect.poll(async () => (await grant()).outOfTermSinceMs).toBeDefined();
    bot.clock.aheadMs = 0;
    await bot.prod();
    await expect.poll(async () => (await grant()).outOfTermSinceMs).toBeUndefined();
    expect(await grant()).toEqual(before);
    expect(before.state).toEqual({ kind: 'active' });
  });

  test('past its date for good stops it, and tells its approver', async () => {
    const bot = await botWith([leaking('node-1', 3 * GIB)]);
    await bot.grant();
    bot.clock.aheadMs = 20 * DAY_MS;
    await bot.prod();
    await expect.poll(async () => (await bot.ledger()).approvals[0].outOfTermSinceMs).toBeDefined();
    bot.clock.aheadMs += HOUR_MS;
    await bot.prod();
    expect((await bot.seen(/has stopped[^]*reached its date/)).text).toContain(`<@${APPROVER}>`);
  });

  test('does not hide a standing approval from whoever ends it', async () => {
    const bot = await botWith([leaking('node-1', 3 * GIB)]);
    await bot.grant();
    bot.clock.aheadMs = 20 * DAY_MS;
    await bot.ask('auto-restart off', /ended 1 standing approval/);
  });
});

test('two bots in one namespace each mind their own pod', async () => {
  const first = await testBot({ nodes: [{ ...LEAKING, restart: 'image-unpullable' }, HEALTHY] });
  const stuck = await first.ask('restart node-1', /needs approval/);
  await first.slack.click(stuck, APPROVE);
  await expect.poll(() => textOf(stuck)).toMatch(/has not fired/);

  const [second, backend] = [await testSlack(), await testBackend('sqlite')];
  await runApp({ ...first.env, ...second.slack.env, ...backend.env });
  const request = await second.ask('restart node-2', /needs approval/);
  await second.slack.click(request, APPROVE);
  await expect.poll(() => textOf(request)).toMatch(/kubelet restarted/);
  await expect.poll(() => first.cluster.pods.map(({ spec }) => spec?.nodeName)).toEqual(['node-1']);
  expect([...first.slack.messages, ...second.slack.messages].map(textOf).join()).not.toMatch(
    /halt/,
  );
});
