import { expect, it } from 'vitest';
import { SlackRefusal } from '../../../src/platform/slack/slack-call.ts';
import { LEAKING } from '../../support/bot.ts';
import { testFleet } from '../../support/fleet.ts';

it.each([
  ['rate_limited', true],
  ['ratelimited', true],
  ['update_failed', true],
  ['a_code_of_next_year', true],
  ['not_in_channel', false],
  ['message_not_found', false],
  ['used_url', false],
])('knows whether %s may pass', (reason, isTemporary) => {
  expect(new SlackRefusal(reason).isTemporary).toBe(isTemporary);
});

it.each([
  'restricted_action_thread_locked',
  'restricted_action_non_threadable_channel',
  'cannot_reply_to_message',
])('starts a new thread for an alert after %s', async (reason) => {
  const { sweep, said, slack, replay, tables } = await testFleet([LEAKING]);
  await sweep();
  slack.faults.fail('chat.postMessage', reason);
  replay.removeNode('node-1');
  await sweep();
  expect(said()[1]).toContain('Mitigated');
  const { ts, threadTs, channel } = slack.messages[1]!;
  expect(threadTs).toBeNull();
  expect(await tables.incidents.get(`prod/${channel}`)).toMatchObject([{ thread: ts }]);
});

it('keeps an alert for its thread after `rate_limited`', async () => {
  const { sweep, said, slack, replay } = await testFleet([LEAKING]);
  await sweep();
  slack.faults.fail('chat.postMessage', 'rate_limited');
  replay.removeNode('node-1');
  await sweep();
  expect(said()).toHaveLength(1);
  await sweep();
  expect(slack.messages.map(({ threadTs }) => threadTs)).toEqual([null, slack.messages[0]!.ts]);
});
