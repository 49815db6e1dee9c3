import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import * as cast from '../../../src/demo/slack/stand-in.ts';
import { aboutNodes, withSubject } from '../../../src/platform/slack/thread-subject.ts';
import { keyOf } from '../../../src/core/node/target.ts';
import { parseCommand } from '../../support/commands.ts';
import { HEALTHY, LEAKING, runApp, testBot } from '../../support/bot.ts';
import { findProgram } from '../../support/programs.ts';
import { testBackend } from '../../support/stores.ts';
import { deliverTo, httpEnv } from '../../support/http-slack.ts';

const { APPROVER, CHANNEL, NON_APPROVER, OUTSIDER, SECOND_CHANNEL, dmOf, textOf } = cast;

/** Mentions the bot, and waits for a new message that matches. */
const talker =
  ({ slack, seen }) =>
  async (text, pattern, options = {}) => {
    const from = slack.messages.length;
    const { ts } = await slack.mention(text, options);
    const answer = await seen(pattern, from);
    expect(answer.threadTs).toBe(options.threadTs ?? ts);
    return answer;
  };

test("a mention takes every command, and in a node's thread needs no name", async () => {
  const bot = await testBot();
  const talk = talker(bot);
  await talk('help', /After \/kubelet-check/);
  const { threadTs: fleetTs } = await talk('all', /Kubelets in replay/);
  await expect.poll(() => bot.slack.messages.at(-1).files.length).toBe(1);
  expect(bot.slack.messages.at(-1).threadTs).toBe(fleetTs);
  await talk('restart', /Say which node/);

  const { ts: threadTs } = await bot.ask('node-1', /node-1: the kubelet is leaking/);
  const again = await talk('', /node-1: the kubelet is leaking/, { threadTs });
  expect((await bot.press(again, 'check.again', /is leaking/)).threadTs).toBe(threadTs);
  await talk('snooze 2 days', /snoozed alerts for node-1/, { threadTs });
  const request = await talk('restart', /node-1: a kubelet restart needs approval/, { threadTs });
  await bot.slack.click(request, 'restart.approve');
  await bot.seen(/node-1: kubelet restarted/);
  await talk('history', /restarted/, { threadTs });

  await talk('node-2 cc <@U0APPROVER2>', /node-2: the kubelet is healthy/, { threadTs });
  await talk('restart', /about several nodes, so nothing was done.*node-1, node-2/s, { threadTs });
  expect(bot.cluster.restarts.map(({ node }) => node)).toEqual(['node-1']);
});

test("an alert's thread stands for its cause", async () => {
  const nodes = [LEAKING, { ...LEAKING, name: 'node-3' }, HEALTHY];
  const env = { ALERT_CHANNEL: SECOND_CHANNEL, ALERT_MIN_SEVERITY: 'low', SWEEP_INTERVAL: '1h' };
  const bot = await testBot({ nodes, env });
  await bot.ask('node-1 node-3', /node-3: the kubelet is leaking/);
  const alert = await bot.seen(/2 nodes/);
  const where = { channel: SECOND_CHANNEL, threadTs: alert.threadTs ?? alert.ts };
  const talk = talker(bot);
  await talk('node-2', /node-2: the kubelet is healthy/, where);
  await talk('restart --now x', /several nodes.*node-2/s, where);
  await talk('snooze 4h', /snoozed alerts for the leak pod-sync-context/, where);
  expect(textOf(await talk('restart', /Restart 2 kubelets/, where))).not.toContain('node-2');
});

test.each([
  ['node-2', /node-2: the kubelet/],
  ['node-2 a b c d', /1 kubelet checked/],
  ['history node-2', /history has nothing/],
])("after `%s` in one node's alert, a nameless restart asks which", async (typed, answer) => {
  const bot = await testBot({ env: { ALERT_CHANNEL: SECOND_CHANNEL, ALERT_MIN_SEVERITY: 'low' } });
  await bot.slack.command('node-1');
  const where = { channel: SECOND_CHANNEL, threadTs: (await bot.seen(/has a leak/)).ts };
  await talker(bot)(typed, answer, where);
  await talker(bot)('restart --now x', /several nodes.*node-1, node-2/s, where);
  expect(bot.cluster.restarts).toEqual([]);
});

test('a DM is answered, but no bot, edit or outsider is obeyed', async () => {
  const { slack, seen, logLines } = await testBot();
  const channel = dmOf(APPROVER);
  await slack.say('pause', { channel, fields: { bot_id: cast.BOT_ID } });
  await slack.say('pause', { channel, fields: { subtype: 'message_changed' } });
  await slack.mention('pause', { fields: { edited: { ts: '1.0' } } });
  await slack.mention('pause', { user: OUTSIDER });
  expect((await seen(/another organisation/)).visibleTo).toBe(OUTSIDER);
  await slack.mention('help');
  const help = await seen(/Find a node/);
  expect((await slack.suggest(help, 'check.pick')).options).toHaveLength(2);
  expect((await slack.suggest(help, 'check.pick', { user: OUTSIDER })).options).toEqual([]);

  const { ts } = await slack.say('Hi, node-2', { channel });
  expect(await seen(/node-2: the kubelet is healthy/)).toMatchObject({ channel, threadTs: ts });
  expect(logLines.join('')).not.toContain('"command":"pause"');
});

test('a mention arrives in HTTP mode too, and hints use the name of the command', async () => {
  const bot = await testBot();
  const { env } = await testBackend('sqlite');
  const http = { ...httpEnv(bot.slack), SLACK_COMMAND: 'kc-staging' };
  const { app } = await runApp({ ...bot.env, ...env, ...http });
  deliverTo(bot.slack, `http://127.0.0.1:${app.port}/slack/events`);
  const refusal = await talker(bot)('restart', /`?\/kc-staging restart NODE/);
  expect(JSON.stringify(refusal)).not.toContain('/kubelet-check');
});

test.skipIf(!findProgram('redis-server'))(
  'a repeated event is answered once among replicas',
  async () => {
    const { slack, seen, env, logLines } = await testBot({ store: 'redis' });
    const second = await runApp(env);
    const said = await slack.mention('help');
    await Promise.all([said.repeat(), said.repeat(), said.repeat()]);
    // Each replica answers something later, so it has dealt with the repeats by then.
    await slack.mention('node-2');
    await slack.mention('node-1');
    await Promise.all([seen(/node-2: the kubelet/), seen(/node-1: the kubelet/)]);
    expect([logLines, second.logLines].map((lines) => /"checked"/.test(lines.join()))).toEqual([
      true,
      true,
    ]);
    expect(slack.messages.filter(({ threadTs }) => threadTs === said.ts)).toHaveLength(1);
  },
);

test("bindings hold for mentions and DMs, and an approver's DM has buttons that work", async () => {
  const { env } = await testBackend('sqlite');
  const CONFIG_FILE = join(env.DATA_DIR, 'config.yaml');
  writeFileSync(CONFIG_FILE, `channels: {${CHANNEL}: [replay]}`);
  const bot = await testBot({ env: { CONFIG_FILE } });
  const { slack, seen } = bot;
  await talker(bot)('node-1', /bound to no cluster/, { channel: SECOND_CHANNEL });
  await talker(bot)('node-1', /bound to no cluster/, { channel: dmOf(APPROVER) });

  // With its message gone, the outcome of a restart comes by DM.
  const summary = await bot.ask('node-1', /is leaking/);
  slack.faults.fail('chat.update', 'message_not_found', Infinity);
  slack.faults.fail('response_url', 'expired_url', Infinity);
  await slack.click(summary, 'restart.approve');
  const outcome = await seen(/kubelet restarted/);
  expect(outcome.channel).toBe(dmOf(APPROVER));
  slack.faults.clear();
  await bot.press(outcome, 'check.again', /node-1: the kubelet/);
  const copy = { ...outcome, channel: dmOf(NON_APPROVER) };
  await bot.press(copy, 'check.again', /bound to no cluster/, { user: NON_APPROVER });
});

describe('in a thread', () => {
  const node = aboutNodes('prod', ['a']);
  const cause = { ...aboutNodes('prod', ['a', 'b']), cause: { id: 'x|y', snoozeName: 'x' } };
  const alertOn = (name) => ({ ...aboutNodes('prod', [name]), cause: cause.cause });
  test.each([
    [node, 'Check again', { text: 'check prod/a' }],
    [node, 'restart —now it burns', { text: 'restart prod/a --now it burns', isImplied: true }],
    [node, 'restart --runtime b', { text: 'restart --runtime b' }],
    [node, 'restart b', { text: 'restart b' }],
    [node, 'snooze off', { text: 'snooze prod/a off' }],
    [node, 'snooze b 1h', { text: 'snooze b 1h' }],
    [
      withSubject(alertOn('a'), node),
      'restart --now x',
      { text: 'restart prod/a --now x', isImplied: true },
    ],
    [cause, '', { text: 'check prod/a prod/b' }],
    [cause, 'history', { text: 'history prod' }],
    [cause, 'restart', { causeKey: keyOf('prod', 'x|y') }],
  ])('about %j, %j', (subject, typed, { text, ...more }) =>
    expect(parseCommand(typed, subject)).toEqual({
      ...(text ? parseCommand(text) : { kind: 'restart' }),
      ...more,
    }),
  );

  test('a thread about two clusters names no node', () =>
    expect(withSubject(node, aboutNodes('test', ['a'])).nodes).toEqual([]));

  test.each([
    cause,
    withSubject(alertOn('a'), alertOn('b')),
    withSubject(alertOn('a'), aboutNodes('test', ['a'])),
  ])('an emergency never picks among nodes (%#)', (subject) => {
    expect(() => parseCommand('restart --now hurry', subject)).toThrow(/several nodes/);
  });
});
