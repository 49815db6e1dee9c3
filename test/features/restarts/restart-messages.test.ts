import { describe, expect, test } from 'vitest';
import {
  APPROVER,
  CHANNEL_WITHOUT_BOT,
  NON_APPROVER,
  OUTSIDER,
  SECOND_APPROVER,
} from '../../../src/demo/slack/cast.ts';
import { textOf } from '../../../src/demo/slack/message.ts';
import { DAY_MS } from '../../../src/core/node/units.ts';
import { LEAKING, actionsOf, movableClock, testBot } from '../../support/bot.ts';
import { runCli } from '../../support/bot-process.ts';
import { eventually, passTime } from '../../support/time.ts';

const APPROVE = 'restart.approve';
const DECLINE = 'restart.decline';
const leaking = (name: string) => ({ ...LEAKING, name });

async function trailOf({ backend }) {
  return JSON.parse((await runCli(['audit', '--json'], backend.env)).stdout);
}

test('a restart keeps the cause and the cure, in its message and in the trail', async () => {
  const bot = await testBot();
  const summary = await bot.ask('node-1', /leaking/);
  await bot.slack.click(summary, APPROVE);
  await eventually(() => textOf(summary)).toMatch(/^🟡 node-1: kubelet restarted/);
  expect(textOf(summary)).toMatch(
    /the leak will come back\nKnown bug: .*context.*Upgrade to v1.36.3/,
  );

  const started = (await trailOf(bot)).find(({ event }) => event === 'started');
  expect(started.text).toMatch(/approved in Slack by @[a-z].*Cause: .*context/);
  expect(started.text).not.toMatch(/U0/);
});

test('each restart\'s "Profile from before" is its own', async () => {
  const { slack, ask } = await testBot({ env: { RESTART_COOLDOWN: '0' } });
  const restart = async () => {
    const request = await ask('restart node-1', /needs approval/);
    await slack.click(request, APPROVE);
    await eventually(() => textOf(request)).toMatch(/kubelet restarted/);
    return request;
  };
  const heapOf = async (message) => {
    const before = slack.files.size;
    await slack.click(message, 'restart.profile');
    const uploaded = () =>
      [...slack.files.values()].slice(before).filter(({ bytes }) => bytes?.length);
    await eventually(uploaded).toHaveLength(2);
    return [...slack.files.values()][before]!.bytes;
  };
  const first = await restart();
  const heap = await heapOf(first);
  // Two starts within two seconds would count as one process.
  await passTime(4000);
  const second = await restart();
  expect(await heapOf(second)).not.toEqual(heap);
  expect(await heapOf(first)).toEqual(heap);
});

describe('the trail', () => {
  test('names everyone who asked, and gains nothing from clicks that change nothing', async () => {
    const bot = await testBot({ nodes: [LEAKING, leaking('node-3')] });
    const request = await bot.ask('restart node-1', /needs approval/);
    await bot.ask('restart node-1', /needs approval/, { user: NON_APPROVER });
    await bot.ask('restart node-1 node-3', /rolling restart/, { user: SECOND_APPROVER });
    await bot.slack.click(request, DECLINE);
    await eventually(() => textOf(request)).toMatch(/declined/);
    for (let click = 0; click < 10; click++) {
      await bot.press(request, DECLINE, /is over/, { stale: true });
    }
    await bot.ask('pause', /paused/);
    await bot.ask('pause', /paused/);
    await eventually(async () =>
      (await trailOf(bot)).map(({ event, by }) => `${event} ${by}`),
    ).toEqual([
      `requested ${APPROVER}`,
      `requested ${NON_APPROVER}`,
      `requested ${SECOND_APPROVER}`,
      `declined ${APPROVER}`,
      `paused ${APPROVER}`,
    ]);
  });
});

test('someone from another organisation can use no button', async () => {
  const { slack, ask, press } = await testBot();
  const summary = await ask('node-1', /leaking/);
  const before = textOf(summary);
  expect(actionsOf(summary)).toEqual(expect.arrayContaining([DECLINE, 'check.details']));
  for (const action of actionsOf(summary)) {
    await press(summary, action, /other organisations/, { user: OUTSIDER });
  }
  expect([textOf(summary), slack.files.size]).toEqual([before, 0]);
});

describe('a button that is dead', () => {
  test('leaves a digest and a summary when its restart is approved elsewhere', async () => {
    const { slack, ask } = await testBot();
    const summary = await ask('node-1', /leaking/);
    const digest = await ask('all', /Restart node-1/);
    await slack.click(await ask('restart node-1', /needs approval/), APPROVE);
    await eventually(() => textOf(digest)).toMatch(/context[^]*kubelet restarted, approved by/);
    await eventually(() => textOf(summary)).toMatch(/kubelet restarted/);
    expect([...actionsOf(digest), ...actionsOf(summary)]).not.toContain(APPROVE);
  });

  test('leaves a summary when it expires, and the diagnosis stays', async () => {
    const clock = movableClock();
    const { ask } = await testBot({ clock });
    const summary = await ask('node-1', /leaking/);
    clock.aheadMs = 2 * DAY_MS;
    await ask('pause', /paused/);
    await eventually(() => textOf(summary)).toMatch(/leaking[^]*button has expired/);
    expect(actionsOf(summary)).not.toContain(APPROVE);
    expect(actionsOf(summary)).toContain('check.details');
  });

  test('no summary says "approved already" after a cancel', async () => {
    const { slack, ask, cluster } = await testBot();
    const request = await ask('restart node-1', /needs approval/);
    cluster.fail({ match: /^POST .*\/pods$/, status: 503, times: Infinity });
    await slack.click(request, APPROVE);
    await eventually(() => textOf(request)).toMatch(/Not started yet/);
    const summary = await ask('node-1', /approved already/);
    await slack.click(request, DECLINE);
    await eventually(() => textOf(summary)).toMatch(/restart cancelled/);
  });
});

describe('a rollout', () => {
  test('says which nodes it will restart, and why it leaves out the others', async () => {
    const nodes = [LEAKING, leaking('node-3'), leaking('node-4'), leaking('node-5')];
    const { ask, cluster } = await testBot({ nodes });
    cluster.changeNode('node-4', { failure: 'down' });
    cluster.changeNode('node-5', { failure: 'forbidden' });
    const offer = await ask('restart node-1 node-3 node-4 node-5', /rolling restart/);
    expect(textOf(offer)).toMatch(/in this order: node-[13], node-[13]\./);
    expect(textOf(offer)).toMatch(/No restart for node-4: /);
    expect(textOf(offer)).toMatch(/No restart for node-5: .*forbidden/);
  });

  test('shows its outcome where the bot is no member', async () => {
    const nodes = [LEAKING, leaking('node-3'), leaking('node-4')];
    const { slack, ask } = await testBot({ nodes });
    const offer = await ask('restart node-1 node-3 node-4', /rolling restart/, {
      channel: CHANNEL_WITHOUT_BOT,
    });
    await slack.click(offer, APPROVE);
    await eventually(() => textOf(offer)).toMatch(/done: 3 of 3[^]*Known bug: .*context/);
  });
});
