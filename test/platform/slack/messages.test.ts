import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { ProblemError } from '../../../src/core/node/problem.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../../src/core/node/units.ts';
import { MAY_REPEAT } from '../../../src/platform/slack/delivery.ts';
import { flatBlocks, live } from '../../../src/platform/slack/live-blocks.ts';
import { MAX_REFUSALS, TAKEOVER_MS } from '../../../src/platform/slack/message.ts';
import { Messages } from '../../../src/platform/slack/messages.ts';
import { SlackRefusal } from '../../../src/platform/slack/slack-call.ts';
import { notice } from '../../../src/platform/slack/views/blocks.ts';
import { SYSTEM_CLOCK } from '../../../src/platform/system/clock.ts';
import { SILENT_LOG as log } from '../../../src/platform/system/log.ts';
import { STORE_KINDS, testBackend } from '../../support/stores.ts';

const UNREACHABLE = new ProblemError({ code: 'slack-unreachable', cause: 'No.', next: 'Wait.' });
const never = () => new Promise(() => {});
const fail = (error: Error) => () => Promise.reject(error);

async function setUp(storeKind = STORE_KINDS[0], traits = {}) {
  const backend = await testBackend(storeKind);
  const clock = { ...SYSTEM_CLOCK, atMs: 0, nowMs: () => clock.atMs };
  const world = { text: 'hello', changes: undefined, to: [{ channel: 'C1' }], unbound: '' };
  const calls: string[] = [];
  const views: string[] = [];
  /** `answer` runs once Slack has the call. */
  async function replica(answer: (call: string) => unknown = () => {}) {
    const call = async (what: string, view) => {
      views.push(JSON.stringify(flatBlocks(view)));
      const count = calls.push(what + (views.at(-1)!.includes(MAY_REPEAT) ? ' again' : ''));
      await answer(what);
      return `ts-${count}`;
    };
    const messenger = {
      post: async (channel, view) => ({ channel, ts: await call(`post ${channel}`, view) }),
      update: (_, view) => call('edit', view),
      respond: (_, view) => call('respond', view),
    };
    const messages = new Messages({
      store: await backend.open(),
      messenger,
      access: { mayHear: (channel) => channel !== world.unbound },
      jobs: { nudge() {} },
      clock,
      log,
    });
    const kind = messages.register({
      name: 'test',
      subject: z.string(),
      ...traits,
      render: async () => ({ ...world, view: notice(world.text) }),
    });
    return {
      messages,
      kind,
      send: async (key = 'id') => (await kind.send(key, ['prod'], '')).posted?.ts ?? null,
      tick: (afterMs = 5 * SECOND_MS) => {
        clock.atMs += afterMs;
        return Promise.all(messages.jobs.map((job) => job.run(new AbortController().signal)));
      },
    };
  }
  return { backend, clock, world, calls, views, replica };
}

describe.each(STORE_KINDS)('on %s', (store) => {
  it('posts once among replicas that race, and tells each where', async () => {
    const { calls, replica } = await setUp(store);
    const replicas = await Promise.all([replica(), replica(), replica()]);
    await Promise.all(replicas.map(({ send }) => send()));
    expect(await Promise.all(replicas.map(({ send }) => send()))).toEqual(['ts-1', 'ts-1', 'ts-1']);
    expect(calls).toEqual(['post C1']);
  });

  it('takes over from a replica that died while posting, and owns up to a repeat', async () => {
    const { calls, replica } = await setUp(store);
    const [dying, other] = [await replica(never), await replica()];
    void dying.send();
    await expect.poll(() => calls).toHaveLength(1);
    await other.tick(HOUR_MS);
    expect(calls).toHaveLength(1);
    await other.tick(TAKEOVER_MS);
    expect(calls).toEqual(['post C1', 'post C1 again']);
  });
});

it('takes over a claim that was noticed while the clock was ahead', async () => {
  const { clock, calls, replica } = await setUp();
  const [dying, other] = [await replica(never), await replica()];
  clock.atMs = 40 * DAY_MS;
  void dying.send();
  await expect.poll(() => calls).toHaveLength(1);
  expect(await other.send()).toBeNull();
  clock.atMs = 0;
  expect(await other.send()).toBeNull();
  clock.atMs += TAKEOVER_MS;
  expect(await other.send()).toBe('ts-2');
});

it.each([
  [new SlackRefusal('ratelimited'), 'post C1'],
  [UNREACHABLE, 'post C1 again'],
])('tries again, after a wait, after %s', async (error, second) => {
  const { calls, replica } = await setUp();
  const [failing, other] = [await replica(fail(error)), await replica()];
  expect(await failing.send()).toBeNull();
  expect(await other.send()).toBeNull();
  await other.tick();
  expect(calls).toEqual(['post C1', second]);
});

it.skipIf(!STORE_KINDS.includes('redis'))('records a post once Redis is back', async () => {
  const { backend, clock, calls, replica } = await setUp('redis');
  const [first, other] = [await replica(() => backend.redis!.kill()), await replica()];
  await first.send();
  clock.atMs += HOUR_MS;
  await backend.redis!.restart();
  await expect.poll(() => other.send()).toBe('ts-1');
  expect(calls).toEqual(['post C1']);
});

it.each([
  [{}, MAX_REFUSALS],
  [{ isAlarm: true }, 11],
])('gives up what Slack refuses for good, unless it is an alarm: %o', async (traits, tries) => {
  const { calls, replica } = await setUp(undefined, traits);
  const { send, tick } = await replica(fail(new SlackRefusal('not_in_channel')));
  await send();
  for (let minute = 0; minute < 10; minute++) await tick(MINUTE_MS);
  expect(calls).toHaveLength(tries);
});

it('sends an alarm on to its next destination, while an edit hangs', async () => {
  const { world, calls, replica } = await setUp(undefined, { isAlarm: true });
  world.to = [{ channel: 'C1' }, { channel: 'U1' }];
  const answers = { edit: never, 'post C1': fail(UNREACHABLE) };
  const { kind, send, tick } = await replica((call) => answers[call]?.());
  await kind.follow({ channel: 'C1', ts: 'old' }, ['prod'], '');
  void tick();
  await expect.poll(() => calls).toEqual(['edit']);
  expect(await send()).toBe('ts-3');
  expect(calls).toEqual(['edit', 'post C1', 'post U1']);
});

it('edits when the view has changed, spaces out progress, and stops once it is final', async () => {
  const { world, calls, replica } = await setUp();
  const { send, tick } = await replica();
  Object.assign(world, { changes: 'progress' });
  await send();
  await tick(0);
  world.text = 'half way';
  await tick(SECOND_MS);
  expect(calls).toEqual(['post C1']);
  await tick();
  Object.assign(world, { text: 'done', changes: undefined });
  await tick(0);
  world.text = 'too late';
  await tick();
  expect(calls).toEqual(['post C1', 'edit', 'edit']);
});

it('falls back on the response URL, keeps a use of it for the end, and then on a DM', async () => {
  const { world, calls, views, replica } = await setUp();
  const { kind, tick } = await replica((call) => {
    if (call === 'edit' || (call === 'respond' && !world.changes))
      throw new SlackRefusal('channel_not_found');
  });
  await kind.follow({ channel: 'C1', ts: 'old', responseUrl: 'url' }, ['prod'], '');
  for (const text of 'abcde') {
    Object.assign(world, { text, changes: 'later', to: [] });
    await tick();
  }
  Object.assign(world, { text: 'done', changes: undefined, to: [{ channel: 'U1' }] });
  await tick();
  expect(calls.filter((call) => call !== 'edit').join()).toBe(`${'respond,'.repeat(4)}post U1`);
  expect(views.filter((view) => view.includes('no more progress'))).toHaveLength(1);
});

it('renders only the live blocks of a posted view again', async () => {
  const { world, calls, views, replica } = await setUp();
  const { messages, tick } = await replica();
  const part = live({ kind: 'test', cluster: 'prod', subject: '' }, notice('hello').blocks);
  const view = { text: 'alert', blocks: [...notice('evidence').blocks, part] };
  Object.assign(world, { changes: 'later' });
  await messages.keepLive({ channel: 'C1', ts: 'old' }, view);
  await tick();
  expect(calls).toEqual([]);
  world.text = 'expired';
  await tick();
  expect(views).toEqual([expect.stringMatching(/evidence.*expired/)]);
});

it('neither posts nor edits in a channel that is no longer bound to the cluster', async () => {
  const { world, calls, replica } = await setUp();
  const { kind, send, tick } = await replica();
  await kind.follow({ channel: 'C1', ts: 'old', responseUrl: 'url' }, ['prod'], '');
  world.unbound = 'C1';
  await send();
  await tick();
  world.to = [{ channel: 'C1' }, { channel: 'C2' }];
  await send('other');
  expect(calls).toEqual(['post C2']);
});

it('follows an approval behind any number of buttons, and lets the oldest button go', async () => {
  const { world, calls, replica } = await setUp();
  const { messages, kind, tick } = await replica();
  Object.assign(world, { changes: 'later' });
  await kind.follow({ channel: 'C1', ts: 'approval', view: notice('hello') }, ['prod'], '');
  const part = live({ kind: 'test', cluster: 'prod', subject: '' }, notice('hello').blocks);
  for (let ts = 0; ts < 501; ts++)
    await messages.keepLive({ channel: 'C1', ts: String(ts) }, { text: '', blocks: [part] });
  world.text = 'ended';
  await tick();
  expect(calls).toHaveLength(501);
});
