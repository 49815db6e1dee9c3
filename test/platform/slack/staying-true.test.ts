// What the bot does to messages that it posted earlier.
import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../../src/core/node/units.ts';
import { CHANNEL, SECOND_CHANNEL, textOf } from '../../../src/demo/slack/stand-in.ts';
import { actionsOf, LEAKING, runApp, testBot } from '../../support/bot.ts';
import { configFile } from '../../support/fleet.ts';
import { eventually, passTime } from '../../support/time.ts';

test('after one node is restarted, an earlier `all` and the alert count the rest', async () => {
  const nodes = ['a', 'b', 'c'].map((name) => ({ ...LEAKING, name }));
  const env = { ALERT_CHANNEL: SECOND_CHANNEL, ALERT_MIN_SEVERITY: 'low' };
  const { ask, seen, slack } = await testBot({ nodes, env });
  const all = await ask('all', /3 leaking.*Plan 3 restarts…/s);
  await seen(/Plan 3 restarts…/);
  await slack.click(await ask('restart a', /needs approval/), 'restart.approve');
  await seen(/a: kubelet restarted/);
  const alert = slack.messages.find(({ channel }) => channel === SECOND_CHANNEL)!;
  for (const each of [all, alert])
    await eventually(() => textOf(each)).toContain('Plan 2 restarts…');
  expect(textOf(all)).toContain('3 leaking');
});

test('a channel that is unbound from a cluster gets nothing more of it', async () => {
  const { app, env, ask, slack } = await testBot({ env: { RESTART_STANDING_MAX: '30d' } });
  const offer = await ask('auto-restart pod-sync-context for 10d', /needs approval/);
  await slack.click(offer, 'standing.approve');
  await eventually(() => actionsOf(offer)).not.toContain('standing.approve');
  await app.stop();
  const inChannel = () => slack.messages.filter(({ channel }) => channel === CHANNEL).map(textOf);
  const before = inChannel();

  await runApp({ ...env, CONFIG_FILE: configFile({ channels: { [SECOND_CHANNEL]: ['replay'] } }) });
  await ask('auto-restart off', /standing approval/i, { channel: SECOND_CHANNEL });
  await passTime(MINUTE_MS);
  expect(inChannel()).toEqual(before);
});
