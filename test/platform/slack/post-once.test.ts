import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { RecordTable } from '../../../src/platform/store/record-table.ts';
import { UNCHANGED } from '../../../src/platform/store/common-schemas.ts';
import { deliveryKind } from '../../../src/platform/slack/delivery.ts';
import { SYSTEM_CLOCK } from '../../../src/platform/system/clock.ts';
import { SILENT_LOG } from '../../../src/platform/system/log.ts';
import { ProblemError } from '../../../src/core/node/problem.ts';
import { DAY_MS, HOUR_MS } from '../../../src/core/node/units.ts';
import { PostOnce, RETRY_MS, TAKEOVER_MS } from '../../../src/platform/slack/post-once.ts';
import { STORE_KINDS, testBackend } from '../../support/stores.ts';

const POST = deliveryKind('post', { schema: z.string(), ...UNCHANGED });

async function setUp(kind) {
  const backend = await testBackend(kind);
  const clock = { ...SYSTEM_CLOCK, atMs: 0, nowMs: () => clock.atMs };
  const posts: boolean[] = [];
  async function replica() {
    const once = new PostOnce<string>(
      new RecordTable(await backend.open(), POST, SILENT_LOG),
      clock,
    );
    return (after = async () => {}) =>
      once.run(
        'id',
        async (mayRepeat) => async () => {
          const ts = `ts-${posts.push(mayRepeat)}`;
          await after();
          return ts;
        },
        new AbortController().signal,
      );
  }
  return { backend, clock, posts, replica };
}

describe.each(STORE_KINDS)('on %s', (kind) => {
  it('posts once among replicas that race, and tells each the result', async () => {
    const { posts, replica } = await setUp(kind);
    const replicas = await Promise.all([replica(), replica(), replica()]);
    await Promise.all(replicas.map((run) => run()));
    expect(await Promise.all(replicas.map((run) => run()))).toEqual(['ts-1', 'ts-1', 'ts-1']);
    expect(posts).toEqual([false]);
  });

  it('takes over from a replica that died while posting, and owns up to a repeat', async () => {
    const { clock, posts, replica } = await setUp(kind);
    const [dying, other] = [await replica(), await replica()];
    void dying(() => new Promise(() => {}));
    await expect.poll(() => posts).toHaveLength(1);
    clock.atMs += HOUR_MS;
    expect(await other()).toBeNull();
    clock.atMs += TAKEOVER_MS;
    expect(await other()).toBe('ts-2');
    expect(posts).toEqual([false, true]);
  });

  it('takes over a claim that was noticed while the clock was ahead', async () => {
    const { clock, posts, replica } = await setUp(kind);
    const [dying, other] = [await replica(), await replica()];
    clock.atMs = 40 * DAY_MS;
    void dying(() => new Promise(() => {}));
    await expect.poll(() => posts).toHaveLength(1);
    expect(await other()).toBeNull();
    clock.atMs = 0;
    expect(await other()).toBeNull();
    clock.atMs += TAKEOVER_MS;
    expect(await other()).toBe('ts-2');
  });

  it.each([
    ['slack-refused', false],
    ['slack-unreachable', true],
  ])('tries again after %s', async (code, mayRepeat) => {
    const { clock, posts, replica } = await setUp(kind);
    const run = await replica();
    const failure = new ProblemError({ code, cause: 'No.', next: 'Wait.' });
    await expect(run(() => Promise.reject(failure))).rejects.toBe(failure);
    expect(await run()).toBeNull();
    clock.atMs += RETRY_MS;
    await run();
    expect(posts).toEqual([false, mayRepeat]);
  });
});

it.skipIf(!STORE_KINDS.includes('redis'))('records a post once Redis is back', async () => {
  const { backend, clock, posts, replica } = await setUp('redis');
  const [first, other] = [await replica(), await replica()];
  await first(() => backend.redis!.kill());
  clock.atMs += HOUR_MS;
  await backend.redis!.restart();
  await expect.poll(() => other()).toBe('ts-1');
  expect(posts).toEqual([false]);
});
