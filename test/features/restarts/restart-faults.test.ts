import { describe, expect, onTestFinished, test } from 'vitest';
import { DAY_MS, MINUTE_MS } from '../../../src/core/node/units.ts';
import { APPROVER_GROUP, SECOND_APPROVER } from '../../../src/demo/slack/cast.ts';
import { textOf } from '../../../src/demo/slack/message.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { openStore } from '../../../src/platform/store/open-store.ts';
import { SILENT_LOG } from '../../../src/platform/system/log.ts';
import { LEAKING, movableClock, runApp, testBot } from '../../support/bot.ts';
import { storageOn } from '../../support/stores.ts';
import { eventually, runJobsUntilIdle } from '../../support/time.ts';

const APPROVE = 'restart.approve';
const LEAKING_TOO = { ...LEAKING, name: 'node-3' };
const CREATE_POD = /^POST .*\/pods$/;

type Bot = Awaited<ReturnType<typeof testBot>>;

/** Approves a restart of node-1, which then waits because the API server does not answer. */
async function approveDuringOutage({ slack, ask, cluster }: Bot) {
  const request = await ask('restart node-1', /needs approval/);
  cluster.fail({ status: 503, times: Infinity });
  await slack.click(request, APPROVE);
  await eventually(() => textOf(request)).toMatch(/Not started yet[^]*trying again/);
  return request;
}

/** Works on the bot's own store, as another process would. */
async function ledgerTable({ env }: Bot) {
  const store = await openStore(loadConfig(env), SILENT_LOG);
  onTestFinished(() => store.close());
  return storageOn(store).tables.ledgers;
}

describe('an API server that fails', () => {
  test.each([
    ['the look at the node', /^GET \/api\/v1\/nodes\/node-1$/],
    ["the kubelet's metrics", /proxy\/metrics$/],
    ['the dry run, and then the pod', CREATE_POD],
  ])('at %s only delays an approved restart', async (_, match) => {
    const { slack, ask, cluster } = await testBot();
    const request = await ask('restart node-1', /needs approval/);
    cluster.fail({ match, status: 500 });
    // The first fault spends a call that this one does not count.
    if (match === CREATE_POD) {
      cluster.fail({ match, delayMs: 1 });
      cluster.fail({ match, status: 500 });
    }
    await slack.click(request, APPROVE);
    await eventually(() => textOf(request)).toMatch(/kubelet restarted/);
    expect(cluster.restarts).toHaveLength(1);
  });

  test('at the pod does not let a later try slip past a pause', async () => {
    const { slack, ask, cluster } = await testBot();
    const request = await ask('restart node-1', /needs approval/);
    cluster.fail({ match: CREATE_POD, delayMs: 1 }); // The dry run
    cluster.fail({ match: CREATE_POD, status: 503, times: Infinity });
    await slack.click(request, APPROVE);
    await eventually(() => textOf(request)).toMatch(/Not started yet/);
    await ask('pause', /paused/);
    await eventually(() => textOf(request)).toMatch(/has not fired: it could not be created/);
    expect(cluster.pods).toEqual([]);
  });

  test('for a while delays a rollout, and skips no node', async () => {
    const { slack, ask, cluster } = await testBot({ nodes: [LEAKING, LEAKING_TOO] });
    const offer = await ask('restart node-1 node-3', /rolling restart/);
    cluster.fail({ status: 503, times: 3 });
    await slack.click(offer, APPROVE);
    await eventually(() => textOf(offer)).toMatch(/done: 2 of 2/);
  });

  test('for good stops a rollout at its first node, and says why', async () => {
    const clock = movableClock();
    const { slack, ask, cluster, backend } = await testBot({
      nodes: [LEAKING, LEAKING_TOO],
      clock,
    });
    const offer = await ask('restart node-1 node-3', /rolling restart/);
    const store = await backend.open();
    cluster.fail({ status: 503, times: Infinity });
    await slack.click(offer, APPROVE);
    // The bot's patience runs from the first failure that it has noted.
    await eventually(() => store.get('restarts:replay')).toContain('"retry":{');
    clock.aheadMs = 11 * MINUTE_MS;
    await eventually(() => textOf(offer)).toMatch(/stopped: 0 of 2[^]*The bot tried for/);
  });
});

describe('an approval that waits', () => {
  test('does not run once its approver has left the group', async () => {
    const bot = await testBot({ env: { RESTART_APPROVERS: APPROVER_GROUP } });
    const request = await approveDuringOutage(bot);
    bot.slack.groups.set(APPROVER_GROUP, [SECOND_APPROVER]);
    bot.cluster.clearFaults();
    await eventually(() => textOf(request)).toMatch(/needs approval[^]*lost that right/);
    expect(bot.cluster.restarts).toEqual([]);

    await bot.slack.click(request, APPROVE, { user: SECOND_APPROVER });
    await eventually(() => textOf(request)).toMatch(/restarted, approved by <@U0APPROVER2> \(/);
  });

  test('that was voided leaves no button behind when it is declined', async () => {
    const bot = await testBot({ env: { RESTART_APPROVERS: APPROVER_GROUP } });
    const summary = await bot.ask('node-1', /leaking/);
    const request = await approveDuringOutage(bot);
    bot.slack.groups.set(APPROVER_GROUP, [SECOND_APPROVER]);
    bot.cluster.clearFaults();
    await eventually(() => textOf(summary)).toMatch(/lost that right[^]*\[Restart kubelet\]/);
    await bot.slack.click(request, 'restart.decline', { stale: true });
    await eventually(() => textOf(summary)).toMatch(/restart declined/);
  });

  test('needs a second one once that rule is turned on', async () => {
    const bot = await testBot();
    const request = await approveDuringOutage(bot);
    await bot.app.stop();
    bot.cluster.clearFaults();
    await runApp({ ...bot.env, RESTART_SECOND_APPROVER: 'true' });
    await eventually(() => textOf(request)).toMatch(/needs a second approver/);
    expect(bot.cluster.restarts).toEqual([]);
  });
});

describe('a Redis that loses data', () => {
  test('in mid-restart leaves a pod, which halts restarts, raises the alarm and is deleted', async () => {
    const bot = await testBot({
      store: 'redis',
      nodes: [{ ...LEAKING, restart: 'image-unpullable' }, LEAKING_TOO],
    });
    const { slack, ask, seen, cluster } = bot;
    const request = await ask('restart node-1', /needs approval/);
    await slack.click(request, APPROVE);
    await eventually(() => textOf(request)).toMatch(/has not fired/);
    await bot.app.stop();
    await (await ledgerTable(bot)).delete('replay');

    await runApp(bot.env);
    await seen(/node-1 needs a person now[^]*no record of the launch/);
    await eventually(() => cluster.pods).toEqual([]);
    await ask('restart node-3', /halted, since the one on node-1/);
  });

  test('after a restart does not have its message deny it', async () => {
    const bot = await testBot({ store: 'redis' });
    const ledgers = await ledgerTable(bot);
    const request = await approveDuringOutage(bot);
    const stale = await ledgers.get('replay');
    bot.cluster.clearFaults();
    await eventually(() => bot.cluster.events.at(-1)?.reason).toBe('KubeletRestarted');
    await eventually(() => textOf(request)).toMatch(/kubelet restarted/);
    await eventually(async () => (await ledgers.get('replay'))?.restarts[0].state).toMatchObject({
      podRemoved: true,
    });
    await runJobsUntilIdle();

    await ledgers.set('replay', stale!);
    await bot.seen(/needs a person now[^]*had restarted this kubelet/);
    expect(textOf(request)).toMatch(/kubelet restarted/);
    expect(bot.cluster.restarts).toHaveLength(1);
  });

  test('does not turn a pause into a go-ahead', async () => {
    const bot = await testBot({ store: 'redis' });
    const ledgers = await ledgerTable(bot);
    await bot.ask('pause', /paused/);
    await eventually(async () => (await ledgers.get('replay'))?.outbox).toEqual([]);
    await ledgers.delete('replay');
    await bot.seen(/Restarts in replay are halted, since the record of them was damaged or lost/);
    await bot.ask('restart node-1', /halted[^]*damaged or lost/);
  });
});

test('the alarm does not wait for an edit that fails, and is tried until it arrives', async () => {
  const { slack, ask, seen } = await testBot({
    nodes: [{ ...LEAKING, restart: 'never-returns' }],
    env: { RESTART_TIMEOUT: '2s', RESTART_CLOCK_SKEW: '1s' },
  });
  const request = await ask('restart node-1', /needs approval/);
  slack.faults.fail('chat.update', { status: 500 }, Infinity);
  slack.faults.fail('chat.postMessage', 'rate_limited', 4);
  await slack.click(request, APPROVE);
  await seen(/needs a person now/);
  expect(slack.messages.filter((each) => /needs a person/.test(textOf(each)))).toHaveLength(1);
});

test('a jump of the clock neither forgets a cooldown nor stretches it', async () => {
  const clock = movableClock();
  const bot = await testBot({ nodes: [LEAKING, LEAKING_TOO], clock });
  const ledgers = await ledgerTable(bot);
  const request = await bot.ask('restart node-1', /needs approval/);
  await bot.slack.click(request, APPROVE);
  await eventually(() => textOf(request)).toMatch(/kubelet restarted/);

  clock.aheadMs = 40 * DAY_MS;
  const fromTheFuture = await bot.ask('restart node-3', /needs approval/);
  await eventually(async () => (await ledgers.get('replay'))?.approvals.length).toBe(1);
  clock.aheadMs = 0;
  await eventually(() => textOf(fromTheFuture)).toMatch(/Nobody approved it in time/);
  await bot.ask('restart node-1', /cooldown lasts/);
});

test('a message that Slack kept from its outcome for days does not stay as it was', async () => {
  const clock = movableClock();
  const bot = await testBot({ clock });
  const ledgers = await ledgerTable(bot);
  const request = await bot.ask('restart node-1', /needs approval/);
  bot.slack.faults.fail('chat.update', 'internal_error', Infinity);
  await bot.slack.click(request, APPROVE);
  const restarts = async () => (await ledgers.get('replay'))?.restarts;
  await eventually(restarts).toMatchObject([{ state: { kind: 'done', podRemoved: true } }]);
  clock.aheadMs = 2 * DAY_MS;
  await eventually(restarts).toEqual([]);
  bot.slack.faults.fail('chat.update', 'internal_error', 0);
  clock.aheadMs += DAY_MS;
  await eventually(() => textOf(request)).toMatch(/no longer has a record[^]*history/);
});
