// The frozen stores of test/released/ were at rest. These are caught in the middle of a post.
import { expect, it } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../../src/core/node/units.ts';
import { APPROVER, CHANNEL, SECOND_CHANNEL } from '../../../src/demo/slack/stand-in.ts';
import { migrating } from '../../../src/migration/migrate.ts';
import { SILENT_LOG as log } from '../../../src/platform/system/log.ts';
import { HEALTHY, LEAKING } from '../../support/bot.ts';
import { testFleet } from '../../support/fleet.ts';
import { CONTEXT_LEAK } from '../sweep/samples.ts';

const PERSON = { kind: 'person', userId: APPROVER, channelId: CHANNEL } as const;
const KEY = `prod/${SECOND_CHANNEL}`;
const CLAIMED = { status: 'claimed', by: 'a replica', noticedAtMs: null };

/** A fleet that has been swept, and of which nothing has been said. */
async function upgradable(nodes) {
  const fleet = await testFleet(nodes);
  const { store, slack, clock } = fleet;
  slack.faults.fail('chat.postMessage', 'not_in_channel', Infinity);
  await fleet.sweep();
  slack.faults.clear();
  for (const key of [...(await store.keys('incidents:')), ...(await store.keys('message'))])
    await store.delete(key);
  async function upgrade(records: Record<string, unknown>) {
    for (const [key, value] of Object.entries(records))
      await store.set(key, JSON.stringify({ format: 1, value }));
    await migrating(store, { clusters: ['prod'], clock, log }).get('any');
  }
  return { ...fleet, upgrade };
}

it.each([
  ['claimed', CLAIMED],
  ['failed', { status: 'failed', retryAtMs: 0, mayRepeat: false }],
])('still posts the alerts of a leak and of pressure that were only %s', async (_, post) => {
  const { upgrade, sweep, said } = await upgradable([
    LEAKING,
    { ...HEALTHY, memoryPressure: true },
  ]);
  await upgrade({
    [`alert-post:${KEY}/${CONTEXT_LEAK.id}/1`]: post,
    [`pressure-post:${KEY}/1`]: post,
  });
  await sweep();
  expect(said()).toHaveLength(2);
});

it('goes on in the thread of an alert that was posted and not yet recorded', async () => {
  const { upgrade, sweep, slack, replay } = await upgradable([LEAKING]);
  const leak = { ...CONTEXT_LEAK, title: 'a leak' };
  const told = { serial: 1, saidAtMs: 0, severity: 'high', nodes: 1, versions: ['v1.36.1'] };
  const result = { cause: leak.id, leak, state: 'open', thread: '1.1', ...told };
  await upgrade({ [`alert-post:${KEY}/${leak.id}/1`]: { status: 'posted', result } });
  await sweep();
  expect(slack.messages).toEqual([]);
  replay.removeNode('node-1');
  await sweep();
  const posts = slack.calls.filter(({ args }) => String(args.text).startsWith('Mitigated'));
  expect(posts[0]!.args.thread_ts).toBe('1.1');
});

it('does not send a digest again that was claimed', async () => {
  const { upgrade, fleet, clock, sendDigests, said } = await upgradable([HEALTHY]);
  const daily = { words: ['daily'], selector: null, changesOnly: false };
  const { id, dueAtMs } = (await fleet.subscribe(PERSON, daily)).order;
  clock.atMs = dueAtMs + HOUR_MS;
  await upgrade({ [`digest-post:${id}/${dueAtMs}`]: CLAIMED });
  await sendDigests();
  expect(said()).toEqual([]);
  clock.atMs += DAY_MS;
  await sendDigests();
  expect(said()).toHaveLength(1);
});

it('keeps a snooze with no start, unless it lasts beyond the maximum', async () => {
  const { upgrade, snoozes, clock } = await upgradable([HEALTHY]);
  const lasting = (days) => ({
    kind: 'node',
    name: `${days}`,
    untilMs: clock.atMs + days * DAY_MS,
    userId: APPROVER,
  });
  await upgrade({ 'snoozes:prod': [lasting(3), lasting(41)] });
  expect(await snoozes.list(PERSON)).toMatchObject([lasting(3)]);
});
