import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { withLease } from '../../../src/platform/store/lease.ts';
import type { Store } from '../../../src/platform/store/store.ts';
import { HOUR_MS } from '../../../src/core/node/units.ts';
import { STORE_KINDS, testBackend, testStore } from '../../support/stores.ts';

const nothing = async () => {};

/** Holds a lease until its signal fires. */
async function hold(store: Store, ttlMs: number) {
  const stop = new AbortController();
  let entered: (signal: AbortSignal) => void;
  const inside = new Promise<AbortSignal>((resolve) => (entered = resolve));
  const work = async (signal: AbortSignal) => {
    entered(signal);
    await once(signal, 'abort');
  };
  const ended = withLease(store, 'sweep', work, { ttlMs, signal: stop.signal });
  return { signal: await inside, ended, stop: () => (stop.abort(), ended) };
}

describe.each(STORE_KINDS)('a lease on %s', (kind) => {
  test('has one holder, and is free again when the work ends or fails', async () => {
    const store = await testStore(kind);
    const options = { ttlMs: HOUR_MS };
    const holder = await hold(store, HOUR_MS);
    expect(await withLease(store, 'sweep', nothing, options)).toBe(false);
    expect(await withLease(store, 'other', nothing, options)).toBe(true);
    expect(await holder.stop()).toBe(true);
    const failing = () => Promise.reject(new Error('no luck'));
    await expect(withLease(store, 'sweep', failing, options)).rejects.toThrow('no luck');
    expect(await withLease(store, 'sweep', nothing, options)).toBe(true);
  });

  test('is not taken once the signal has fired', async () => {
    const options = { ttlMs: HOUR_MS, signal: AbortSignal.abort() };
    expect(await withLease(await testStore(kind), 'sweep', nothing, options)).toBe(false);
  });

  test('outlasts its lifetime while the work goes on', async () => {
    const store = await testStore(kind);
    const holder = await hold(store, 3000);
    await store.set('timer', '', 3500);
    await expect.poll(() => store.get('timer')).toBeNull();
    expect(await withLease(store, 'sweep', nothing, { ttlMs: HOUR_MS })).toBe(false);
    expect(holder.signal.aborted).toBe(false);
    await holder.stop();
  });

  test("stops the work when another has it, and leaves the other's alone", async () => {
    const store = await testStore(kind);
    const holder = await hold(store, 1000);
    await store.set('lease:sweep', 'another');
    await holder.ended;
    expect(holder.signal.reason.message).toContain('was lost');
    expect(await store.get('lease:sweep')).toBe('another');
  });
});

test.skipIf(!STORE_KINDS.includes('redis'))('a lease is lost when Redis stays away', async () => {
  const backend = await testBackend('redis');
  const holder = await hold(await backend.open(), 1000);
  await backend.redis!.kill();
  await holder.ended;
  expect(holder.signal.reason.message).toContain('was lost');
});
