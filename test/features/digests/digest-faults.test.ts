import { describe, expect, it } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../src/core/node/units.ts';
import { APPROVER, CHANNEL, textOf } from '../../../src/demo/slack/stand-in.ts';
import { subscriptionsView } from '../../../src/features/digests/views/subscriptions.ts';
import { MAX_REFUSALS } from '../../../src/platform/slack/message.ts';
import { HEALTHY, LEAKING } from '../../support/bot.ts';
import { testFleet } from '../../support/fleet.ts';

const PERSON = { kind: 'person', userId: APPROVER, channelId: CHANNEL } as const;
const DAILY = { words: ['daily', '09:00'], selector: null, changesOnly: false };
const JUMP_MS = 40 * DAY_MS;

/** The clock stands an hour before the first digest. */
async function subscribed(nodes = [HEALTHY], wanted = DAILY) {
  const rig = await testFleet(nodes, { ALERT_CHANNEL: '' });
  const { fleet, clock, audit, slack } = rig;
  clock.atMs += DAY_MS;
  clock.atMs = (await fleet.subscribe(PERSON, wanted)).order.dueAtMs - HOUR_MS;
  let sequence = 0;
  return {
    ...rig,
    tick: (afterMs: number) => {
      clock.atMs += afterMs;
      return rig.sendDigests();
    },
    restart: (node: string) => {
      const entry = { at: new Date(clock.atMs).toISOString(), cluster: 'prod', node };
      const rest = { sequence: ++sequence, requestId: null, by: null, text: '' };
      return audit.append({ ...entry, ...rest, event: 'restarted' });
    },
    status: async () => textOf(subscriptionsView(await fleet.subscriptionsOf(PERSON))),
    tries: () => slack.calls.filter(({ method }) => method === 'chat.postMessage').length,
  };
}

it('does not repeat old restarts in a digest that was changed, even twice', async () => {
  const { fleet, tick, restart, said } = await subscribed();
  await restart('old');
  await tick(HOUR_MS);
  await tick(MINUTE_MS);
  await restart('new');
  await fleet.subscribe(PERSON, { ...DAILY, words: ['daily', '11:00'] });
  await fleet.subscribe(PERSON, { ...DAILY, words: ['daily', '10:00'] });
  await tick(HOUR_MS);
  expect(said()).toEqual([
    expect.stringContaining('1 restarted (old)'),
    expect.stringContaining('1 restarted (new)'),
  ]);
});

describe('an undeliverable digest', () => {
  it('is given up, shown as failed, and made up for by the next', async () => {
    const wanted = { ...DAILY, changesOnly: true };
    const { tick, restart, said, slack, status, tries } = await subscribed([LEAKING], wanted);
    await restart('unheard-of');
    slack.faults.fail('chat.postMessage', 'not_in_channel', Infinity);
    await tick(HOUR_MS);
    expect(await status()).toMatch(/will be tried again.*not_in_channel.*Invite the bot/);
    for (let minutes = 0; minutes < 10; minutes++) await tick(MINUTE_MS);
    expect(tries()).toBe(4);
    for (let hours = 0; hours < 6; hours++) await tick(HOUR_MS);
    expect(tries()).toBe(MAX_REFUSALS);
    expect(await status()).toMatch(/was given up \(6 failed attempts\).*not_in_channel/);

    slack.faults.clear();
    await tick(DAY_MS);
    expect(said()).toEqual([expect.stringMatching(/1 leaking.*1 restarted \(unheard-of\)/s)]);
    expect(await status()).not.toContain('⚠️');
  });

  it.each(['rate_limited', 'internal_error'])('outlasts %s', async (reason) => {
    const { tick, said, slack } = await subscribed();
    slack.faults.fail('chat.postMessage', reason, MAX_REFUSALS + 1);
    for (let hours = 0; hours < MAX_REFUSALS + 2; hours++) await tick(HOUR_MS);
    expect(said()).toHaveLength(1);
  });
});

describe('after a jump of the clock that is corrected', () => {
  it('digests come at their times, with the restarts since', async () => {
    const { tick, restart, said } = await subscribed();
    await tick(JUMP_MS);
    await tick(HOUR_MS);
    expect(said()).toHaveLength(2);
    await tick(-JUMP_MS - HOUR_MS);
    await restart('since');
    await tick(HOUR_MS);
    expect(said()[2]).toContain('1 restarted (since)');
    await tick(JUMP_MS - DAY_MS);
    await tick(DAY_MS);
    expect(said()).toHaveLength(5);
  });

  it('a replica that is still ahead does not post at every tick', async () => {
    const { tick, said } = await subscribed();
    for (let rounds = 0; rounds < 5; rounds++) {
      await tick(JUMP_MS);
      await tick(-JUMP_MS);
    }
    expect(said()).toHaveLength(2);
  });

  it('a digest that failed meanwhile is sent', async () => {
    const { tick, said, slack } = await subscribed();
    slack.faults.fail('chat.postMessage', 'rate_limited');
    await tick(JUMP_MS);
    await tick(HOUR_MS - JUMP_MS);
    expect(said()).toHaveLength(1);
  });

  it('`all` does not go by a sweep from the future', async () => {
    const { fleet, sweep, clock, replay } = await testFleet([LEAKING, HEALTHY]);
    await sweep(JUMP_MS);
    clock.atMs -= JUMP_MS;
    replay.removeNode('node-1');
    const { digest } = await fleet.overview(PERSON, { cluster: null, selector: null });
    expect(digest.counts.leak).toBe(0);
  });

  it('an alert that failed meanwhile is posted', async () => {
    const { sweep, said, slack } = await testFleet([LEAKING]);
    slack.faults.fail('chat.postMessage', 'rate_limited');
    await sweep(JUMP_MS);
    await sweep(-JUMP_MS);
    expect(said()).toEqual([expect.stringContaining('has a leak')]);
  });
});
