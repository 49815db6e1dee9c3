import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MIB, MINUTE_MS } from '../../../src/core/node/units.ts';
import { demoFleet } from '../../../src/demo/fleet.ts';
import * as cast from '../../../src/demo/slack/stand-in.ts';
import { actionsOf, runApp, testBot } from '../../support/bot.ts';
import { eventually, passTime, runJobsUntilIdle } from '../../support/time.ts';

// What a restart's messages say agrees with the check, and with what will really happen.

const { APPROVER, APPROVER_GROUP, CHANNEL, NON_APPROVER, SECOND_CHANNEL, textOf } = cast;
const [APPROVE, DECLINE] = ['restart.approve', 'restart.decline'];

/** Some of the demo's nodes. node-1, node-5 and node-9 share a leak, and a restart of node-5 kills a pod. */
function demoBot(names: string[], env = {}) {
  return testBot({
    nodes: demoFleet(Date.now()).filter(({ name }) => names.includes(name)),
    withPast: true,
    env: { RESTART_RUNTIME: 'true', RESTART_STANDING_MAX: '30d', ...env },
  });
}

const linksOf = ({ blocks }: cast.Message) => JSON.stringify(blocks).match(/https:[^"]+/g) ?? [];

describe('the diagnosis stays', () => {
  test.each([
    ['node-1', /kubelet restarted[^]*Known bug: .*kubernetes#\d+[^]*Why: /],
    [
      'node-10',
      /containerd restarted[^]*known bug: .*containerd#\d+\)(?!.*later\. Upgrade)[^]*Why: /,
    ],
  ])('in the outcome for %s, with its link and the next date', async (node, outcome) => {
    const { ask, slack } = await demoBot([node]);
    const summary = await ask(node, /leaking/);
    await slack.click(summary, APPROVE);
    await eventually(() => textOf(summary)).toMatch(/It needs the next restart by/);
    expect(textOf(summary)).toMatch(outcome);
    expect(linksOf(summary)).toEqual([expect.stringContaining('github.com')]);
  });

  test('in a summary after Not now', async () => {
    const { ask, slack } = await demoBot(['node-1']);
    const summary = await ask('node-1', /Why: /);
    const [diagnosis, links] = [textOf(summary).split('[Restart')[0]!, linksOf(summary)];
    await slack.click(summary, DECLINE);
    await eventually(() => textOf(summary)).toMatch(/restart declined/);
    await runJobsUntilIdle();
    expect(textOf(summary)).toContain(diagnosis);
    expect([linksOf(summary), actionsOf(summary)]).toEqual([
      links,
      ['check.again', 'check.details'],
    ]);
  });

  test('after Not now where the bot can only replace the whole summary', async () => {
    const { ask, slack } = await demoBot(['node-1']);
    const summary = await ask('node-1', /Why: /, { channel: cast.CHANNEL_WITHOUT_BOT });
    await slack.click(summary, DECLINE);
    await eventually(() => textOf(summary)).toMatch(/restart declined[^]*kubernetes#\d+[^]*Why: /);
  });
});

test('Not now on a rollout says declined, and still names the node that was left out', async () => {
  const { ask, slack, cluster } = await demoBot(['node-1', 'node-5', 'node-9']);
  const offer = await ask('restart node-1 node-5 node-9', /Restart 2 kubelets/);
  await slack.click(offer, DECLINE);
  await eventually(() => textOf(offer)).toMatch(/^🚫 Rolling restart declined/);
  expect(textOf(offer)).toMatch(/No restart for node-5: .*shop\/ledger-0/);
  expect([textOf(offer).includes('stop'), actionsOf(offer), cluster.restarts]).toEqual([
    false,
    [],
    [],
  ]);
});

test('an earlier `all` counts the nodes that still wait for a restart', async () => {
  const { ask, slack } = await demoBot(['node-1', 'node-5', 'node-9']);
  const all = await ask('all', /Plan 3 restarts/);
  await slack.click(await ask('restart node-1', /needs approval/), APPROVE);
  await eventually(() => textOf(all)).toMatch(/Plan 2 restarts/);
});

test('a standing approval does not cover a node whose restart would kill a pod', async () => {
  const env = {
    ALERT_CHANNEL: SECOND_CHANNEL,
    ALERT_MENTION: APPROVER_GROUP,
    ALERT_MIN_SEVERITY: 'low',
  };
  const { ask, slack, seen } = await demoBot(['node-5', 'node-9'], env);
  await ask('snooze pod-sync-context 1d', /snoozed alerts/);
  const offer = await ask('auto-restart pod-sync-context for 14d', /It covers 1 node now/);
  expect(textOf(offer)).toMatch(/needs a person for node-5: .*kill shop\/ledger-0/);
  await slack.click(offer, 'standing.approve');
  await eventually(() => textOf(offer)).toMatch(/Restarting whenever needed/);

  await ask('snooze pod-sync-context off', /ended the snooze/);
  await runJobsUntilIdle();
  const alert = await seen(/The standing approval needs a person for node-5/);
  expect([alert.channel, textOf(alert).includes('Covered by')]).toEqual([SECOND_CHANNEL, false]);
  expect(alert.text).toContain(`<!subteam^${APPROVER_GROUP}>`);
});

test.each([`${APPROVER},${cast.SECOND_APPROVER}`, APPROVER_GROUP])(
  'someone who is not among %s is told their names, and nobody is notified',
  async (RESTART_APPROVERS) => {
    const { ask, press } = await testBot({ env: { RESTART_APPROVERS } });
    const summary = await ask('node-1', /leaking/);
    const answer = await press(summary, APPROVE, /not an approver/, { user: NON_APPROVER });
    expect(textOf(answer)).toMatch(/Ask an approver: approver, second-approver\./);
    expect(textOf(answer) + answer.text).not.toMatch(/<[@!]/);
  },
);

test('a channel that has been unbound hears nothing more of its standing approval', async () => {
  const bot = await demoBot(['node-5']);
  const offer = await bot.ask('auto-restart pod-sync-context for 14d', /needs approval/);
  await bot.slack.click(offer, 'standing.approve');
  await eventually(() => textOf(offer)).toMatch(/Restarting whenever needed/);
  await bot.app.stop();

  const inChannel = () =>
    bot.slack.messages.filter(({ channel }) => channel === CHANNEL).map(textOf);
  const before = inChannel();
  const CONFIG_FILE = join(bot.backend.env.DATA_DIR, 'config.yaml');
  writeFileSync(CONFIG_FILE, `channels: {${SECOND_CHANNEL}: [replay]}`);
  bot.cluster.changeNode('node-5', { availableBytes: 110 * MIB });
  await runApp({ ...bot.env, CONFIG_FILE });
  await bot.ask('node-5', /critical/, { channel: SECOND_CHANNEL });
  await passTime(MINUTE_MS);
  const call = await bot.seen(/1 node in replay needs a person[^]*shop\/ledger-0/);
  await bot.ask('auto-restart off', /ended 1 standing approval/, { channel: SECOND_CHANNEL });
  await runJobsUntilIdle();
  expect([call.channel, inChannel()]).toEqual([cast.dmOf(APPROVER), before]);
});

test('a restart of the kubelet leads with the leak of containerd, as the check does', async () => {
  const { ask } = await demoBot(['node-10']);
  const [lead] = textOf(await ask('node-10', /containerd is leaking/)).split('\n');
  const offer = textOf(await ask('restart node-10', /a kubelet restart needs approval/));
  expect(offer.split('\n')[0]).toBe(lead);
  expect(offer).toContain('restart replay/node-10 --runtime');
  expect(offer).not.toContain('No sign of a leak');
});

test("a button from before containerd's restart cannot restart it again", async () => {
  const { ask, press, slack, cluster } = await demoBot(['node-10'], { RESTART_COOLDOWN: '0' });
  const earlier = structuredClone(await ask('node-10', /Restart containerd/));
  const request = await ask('restart node-10 --runtime', /needs approval/);
  await slack.click(request, APPROVE);
  await eventually(() => textOf(request)).toMatch(/next restart by/);
  await ask('node-10', /node-10: /);
  await press(earlier, APPROVE, /request is over/);
  expect(cluster.restarts).toHaveLength(1);
});
