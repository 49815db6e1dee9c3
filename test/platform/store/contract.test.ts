import { describe, expect, test } from 'vitest';
import { HOUR_MS } from '../../../src/core/node/units.ts';
import { STORE_KINDS, testBackend, testStore } from '../../support/stores.ts';

const NOW_MS = Date.UTC(2026, 5, 17);

describe.each(STORE_KINDS)('the store on %s', (kind) => {
  test('gives back what was set, until it is deleted', async () => {
    const store = await testStore(kind);
    const values = ['', '=', '007', 'ünï 🔴 "\'\\\n', 'x'.repeat(2_000_000)];
    for (const value of values) {
      await store.set('key', value);
      expect(await store.get('key')).toBe(value);
    }
    await store.delete('key');
    await store.delete('key');
    expect(await store.get('key')).toBeNull();
  });

  test('reads many keys in the order asked', async () => {
    const store = await testStore(kind);
    await store.set('a', '1');
    await store.set('b', '2');
    expect(await Promise.all(['b', 'none', 'a', 'b'].map(store.get))).toEqual([
      '2',
      null,
      '1',
      '2',
    ]);
  });

  test('swaps only from the expected value, and tells no key from an empty one', async () => {
    const store = await testStore(kind);
    const states = [null, '', 'a'];
    for (const held of states) {
      for (const expected of states) {
        for (const next of states) {
          await (held === null ? store.delete('key') : store.set('key', held));
          expect(await store.swap('key', expected, next)).toBe(held === expected);
          expect(await store.get('key')).toBe(held === expected ? next : held);
        }
      }
    }
  });

  test('lets one of ten connections win a swap, and all see the winner', async () => {
    const backend = await testBackend(kind);
    const stores = await Promise.all(Array.from({ length: 10 }, () => backend.open()));
    await Promise.all(stores.map((store) => store.get('key')));
    const won = await Promise.all(stores.map((store, i) => store.swap('key', null, `${i}`)));
    expect(won.filter(Boolean)).toHaveLength(1);
    for (const store of stores) expect(await store.get('key')).toBe(`${won.indexOf(true)}`);
    await stores[0].set('key', 'later');
    for (const store of stores) expect(await store.get('key')).toBe('later');
  });

  test('treats an expired key as absent in every call', async () => {
    const store = await testStore(kind);
    await store.set('kept', 'v', HOUR_MS);
    await store.set('set', 'v', 20.5);
    await store.swap('swapped', null, 'v', 20);
    await expect.poll(() => store.keys('')).toEqual(['kept']);
    expect(await Promise.all(['set', 'swapped'].map(store.get))).toEqual([null, null]);
    expect(await store.swap('set', 'v', 'w')).toBe(false);
    expect(await store.swap('set', 'v', null)).toBe(false);
    expect(await store.swap('set', null, 'w')).toBe(true);
    expect(await store.get('set')).toBe('w');
  });

  test('gives a key the lifetime of its last write', async () => {
    const store = await testStore(kind);
    await store.set('set', 'v', 1000);
    await store.set('set', 'v');
    await store.set('swapped', 'v', 1000);
    await store.swap('swapped', 'v', 'v');
    await store.set('shortened', 'v');
    await store.swap('shortened', 'v', 'v', 1000);
    await expect.poll(() => store.keys('')).toEqual(['set', 'swapped']);
  });

  test('lists keys by a prefix that is no pattern', async () => {
    const store = await testStore(kind);
    const prefixes = ['a*', 'a?', 'a[b]', 'a%', 'a_', 'a\\', 'ab', 'AB'];
    for (const prefix of prefixes) await store.set(`${prefix}:🔴`, 'v');
    await store.append('ab', NOW_MS, 'a log is no key');
    for (const prefix of prefixes) expect(await store.keys(prefix)).toEqual([`${prefix}:🔴`]);
    expect(await store.keys('ab:')).toEqual(['ab:🔴']);
  });

  test('lists and reads the keys of 5,000 nodes', async () => {
    const store = await testStore(kind);
    const keys = Array.from({ length: 5000 }, (_, i) => `node:${i}`).sort();
    for (const key of keys) await store.set(key, key);
    expect(await store.keys('node:')).toEqual(keys);
    expect(await Promise.all(keys.map(store.get))).toEqual(keys);
  });

  test('keeps a log by time, then by arrival, and each entry once', async () => {
    const store = await testStore(kind);
    await store.append('log', NOW_MS + 1, 'last');
    for (const entry of ['z', 'a', 'm', 'z']) await store.append('log', NOW_MS, entry);
    await store.append('log', NOW_MS - 1, 'first');
    await store.append('log', NOW_MS + 5, 'first');
    await store.append('other', NOW_MS, 'z');
    expect(await store.readLog('log')).toEqual(['first', 'z', 'a', 'm', 'last']);
    expect(await store.readLog('log', { sinceMs: NOW_MS })).toEqual(['z', 'a', 'm', 'last']);
    expect(await store.readLog('log', { last: 2 })).toEqual(['m', 'last']);
    expect(await store.readLog('log', { sinceMs: NOW_MS + 1, last: 2 })).toEqual(['last']);
    expect(await store.readLog('log', { last: 0 })).toEqual([]);
    expect(await store.readLog('other')).toEqual(['z']);
    expect(await store.readLog('none')).toEqual([]);
  });

  test('refuses calls once closed, and keeps its data for the next process', async () => {
    const backend = await testBackend(kind);
    const store = await backend.open();
    await store.set('key', 'v');
    await store.append('log', NOW_MS, 'entry');
    await store.close();
    await expect(store.get('key')).rejects.toMatchObject({
      problem: { code: 'store-unavailable' },
    });
    await backend.redis?.restart();
    const reopened = await backend.open();
    expect(await reopened.get('key')).toBe('v');
    expect(await reopened.readLog('log')).toEqual(['entry']);
  });
});
