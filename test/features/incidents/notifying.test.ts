import { expect, test } from 'vitest';
import * as cast from '../../../src/demo/slack/stand-in.ts';
import { MINUTE_MS } from '../../../src/core/node/units.ts';
import { notice } from '../../../src/platform/slack/views/blocks.ts';
import { urgent } from '../../../src/platform/slack/views/notifying.ts';
import { actionsOf, HEALTHY, LEAKING, testBot } from '../../support/bot.ts';
import { testFleet } from '../../support/fleet.ts';
import { eventually, runJobsUntilIdle } from '../../support/time.ts';

const { APPROVER, APPROVER_GROUP, NON_APPROVER, SECOND_APPROVER, SECOND_CHANNEL, dmOf } = cast;
const ON_CALL = {
  ALERT_CHANNEL: SECOND_CHANNEL,
  ALERT_MENTION: `${NON_APPROVER}, ${APPROVER_GROUP}`,
};
const TAGS = `<@${NON_APPROVER}> <!subteam^${APPROVER_GROUP}>`;

test('the person on call is notified of a leak, of pressure and of a halt', async () => {
  const leaking = { ...LEAKING, restart: 'never-returns' } as const;
  const { ask, seen, slack } = await testBot({
    nodes: [leaking, { ...HEALTHY, memoryPressure: true }],
    env: { ...ON_CALL, ALERT_MIN_SEVERITY: 'low', RESTART_TIMEOUT: '1s', RESTART_CLOCK_SKEW: '1s' },
  });
  const summary = await ask('node-1', /is leaking/);
  const alert = await seen(/has a leak/);
  expect(alert.text).toMatch(/^Low · node-1 · no eviction forecast\. /);
  expect(JSON.stringify(alert.blocks)).toContain(`"usergroup_id":"${APPROVER_GROUP}"`);

  await slack.command('node-2');
  const inAlerts = (text) =>
    slack.messages.find((each) => each.channel === SECOND_CHANNEL && each.text.includes(text));
  await eventually(() => inAlerts('node-2')?.text).toMatch(/^High · node-2 · evictions now\. /);
  await slack.click(summary, 'restart.approve');
  const halt = await seen(/needs a person now/);
  expect(halt.text).toMatch(/^Critical · node-1 needs a person now/);
  for (const { text } of [alert, inAlerts('node-2')!, halt]) expect(text).toContain(TAGS);
});

test('bad news notifies, and good news does not', async () => {
  const { sweep, slack, replay } = await testFleet([LEAKING], ON_CALL);
  await sweep();
  replay.addNode({ ...LEAKING, name: 'node-2' });
  await sweep();
  for (const node of ['node-1', 'node-2']) replay.removeNode(node);
  await sweep();
  replay.addNode({ ...LEAKING, name: 'node-3' });
  await sweep();
  expect(
    slack.messages.map(({ text }) => [
      /Worse|Mitigated|Again/.exec(text)?.[0],
      text.includes(TAGS),
    ]),
  ).toEqual([
    [undefined, true],
    ['Worse', true],
    ['Mitigated', false],
    ['Again', true],
  ]);
});

test('an alert that a standing approval kept quiet notifies, once, when the approval ends', async () => {
  const env = { ...ON_CALL, ALERT_MIN_SEVERITY: 'low', RESTART_STANDING_MAX: '30d' };
  const { ask, seen, slack } = await testBot({ env });
  await ask('snooze pod-sync-context 1d', /snoozed alerts/);
  const offer = await ask('auto-restart pod-sync-context for 10d', /needs approval/);
  await slack.click(offer, 'standing.approve');
  await eventually(() => actionsOf(offer)).not.toContain('standing.approve');
  await ask('snooze pod-sync-context off', /ended the snooze/);
  await runJobsUntilIdle();
  const alert = await seen(/has a leak/);
  await runJobsUntilIdle();
  const notifying = () => slack.messages.filter(({ text }) => text.includes(TAGS));
  expect(notifying()).toEqual([]);

  await slack.command('auto-restart off');
  for (const _ of [1, 2]) await runJobsUntilIdle();
  expect(notifying()).toMatchObject([
    { threadTs: alert.ts, text: expect.stringContaining('Needs a person: ') },
  ]);
});

test('a standing approval does not quiet the alert of a node that needs a person', async () => {
  const picky = { metadata: { name: 'picky' }, spec: { nodeSelector: { disk: 'ssd' } } };
  const env = { ...ON_CALL, ALERT_MIN_SEVERITY: 'low', RESTART_STANDING_MAX: '30d' };
  const { ask, seen, slack } = await testBot({ env, nodes: [{ ...LEAKING, pods: [picky] }] });
  await ask('snooze pod-sync-context 1d', /snoozed alerts/);
  const offer = await ask('auto-restart pod-sync-context for 10d', /needs approval/);
  await slack.click(offer, 'standing.approve');
  await eventually(() => actionsOf(offer)).not.toContain('standing.approve');
  await ask('snooze pod-sync-context off', /ended the snooze/);
  await runJobsUntilIdle();
  expect((await seen(/has a leak/)).text).toContain(TAGS);
});

test('the longest start of a notification has 80 characters', () => {
  const urgency = {
    severity: 'critical',
    node: `${'a'.repeat(60)}-x9yz.internal`,
    more: 4999,
    leftMs: 89 * MINUTE_MS,
  } as const;
  expect(urgent(urgency, notice('More')).text.slice(0, 80)).toMatch(
    /^Critical · a+…a+-x9yz \+4,999 · evictions in 89 minutes$/,
  );
});

test('approvers are called once when someone else asks, and when a second is needed', async () => {
  const { ask, seen, slack } = await testBot({ env: { RESTART_SECOND_APPROVER: 'true' } });
  const calls = () =>
    slack.messages.filter(({ text }) => /needs (an|a second) approver/.test(text));
  await ask('restart node-2', /needs approval/);
  const request = await ask('restart node-1', /needs approval/, { user: NON_APPROVER });
  const first = await seen(/node-1 needs an approver/);
  expect(first.threadTs).toBe(request.ts);
  expect(first.text).toMatch(
    new RegExp(`^\\w+ · node-1 · .*<@${APPROVER}> <@${SECOND_APPROVER}>$`),
  );

  await ask('restart node-1', /needs approval/, { user: NON_APPROVER });
  await slack.click(request, 'restart.approve');
  const second = await seen(/node-1 needs a second approver/);
  expect(second.text).toMatch(new RegExp(`approver <@${SECOND_APPROVER}>$`));
  expect(calls()).toEqual([first, second]);
});

test('a request made in a DM reaches each approver, with a button that works', async () => {
  const { seen, slack } = await testBot({ env: { RESTART_APPROVERS: APPROVER_GROUP } });
  await slack.say('restart node-1', { user: NON_APPROVER, channel: dmOf(NON_APPROVER) });
  const dm = () => slack.messages.find(({ channel }) => channel === dmOf(SECOND_APPROVER));
  await eventually(dm).toBeDefined();
  await slack.click(dm()!, 'restart.approve', { user: SECOND_APPROVER });
  await seen(/node-1: kubelet restarted/);
});
