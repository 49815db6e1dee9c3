import { EventEmitter, once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { withLease } from '../../../src/platform/store/lease.ts';
import type { Store } from '../../../src/platform/store/store.ts';
import { HOUR_MS } from '../../../src/core/node/units.ts';
import { STORE_KINDS, testStore } from '../../support/stores.ts';

const nothing = async () => {};

/** Holds a lease until it is stopped. */
async function hold(store: Store, ttlMs: number) {
  const steps = new EventEmitter();
  const entered = once(steps, 'entered');
  const work = async () => {
    steps.emit('entered');
    await once(steps, 'stop');
  };
  const ended = withLease(store, 'sweep', work, { ttlMs });
  await entered;
  return { stop: () => (steps.emit('stop'), ended) };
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

  test('outlasts its lifetime while the work goes on', async () => {
    const store = await testStore(kind);
    const holder = await hold(store, 3000);
    await store.set('timer', '', 3500);
    await expect.poll(() => store.get('timer')).toBeNull();
    expect(await withLease(store, 'sweep', nothing, { ttlMs: HOUR_MS })).toBe(false);

    await holder.stop();
  });

  test("leaves another's lease alone, once it has lost its own", async () => {
    const store = await testStore(kind);
    const holder = await hold(store, 1000);
    await store.set('lease:sweep', 'another');
    await holder.stop();
    expect(await store.get('lease:sweep')).toBe('another');
  });
});
