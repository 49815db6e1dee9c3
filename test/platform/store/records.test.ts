import { describe, expect, test } from 'vitest';

import { z } from 'zod';
import { FORMAT, recordKind } from '../../../src/platform/store/kind.ts';
import { RecordTable } from '../../../src/platform/store/record-table.ts';
import type { Store } from '../../../src/platform/store/store.ts';
import { SILENT_LOG } from '../../../src/platform/system/log.ts';
import { STORE_KINDS, testBackend, testStore } from '../../support/stores.ts';

function tableOf<T>(store: Store, name: string, ttlMs?: number) {
  const kind = recordKind(name, z.any(), { ttlMs });
  return new RecordTable<T>(store, kind, SILENT_LOG);
}

describe.each(STORE_KINDS)('records on %s', (kind) => {
  test('keep to their own kind, and carry the format', async () => {
    const store = await testStore(kind);
    const nodes = tableOf<object>(store, 'node');
    await nodes.set('prod/a', { text: 'nul \0, half a pair \ud83d' });
    await nodes.set('test/b', {});
    await tableOf(store, 'nodes').set('prod/c', 1);
    expect([await nodes.get('prod/c'), await nodes.get('prod/a')]).toEqual([
      null,
      { text: 'nul \0, half a pair \ud83d' },
    ]);
    expect(JSON.parse((await store.get('node:test/b'))!).format).toBe(FORMAT);
  });

  test('lose none of 30 simultaneous updates from three replicas', async () => {
    const backend = await testBackend(kind);
    const stores = [await backend.open(), await backend.open(), await backend.open()];
    const results = await Promise.all(
      Array.from({ length: 30 }, (_, i) =>
        tableOf<number>(stores[i % 3], 'count').update('id', (count) => ({
          value: (count ?? 0) + 1,
          result: count ?? 0,
        })),
      ),
    );
    expect(results.sort((a, b) => a - b)).toEqual([...Array(30).keys()]);
  });

  test('are deleted by an update to null, and expire', async () => {
    const store = await testStore(kind);
    const kept = tableOf<number>(store, 'kept');
    await kept.set('id', 1);
    expect(await kept.update('id', (old) => ({ value: null, result: old }))).toBe(1);
    await tableOf(store, 'brief', 20).update('id', () => ({ value: 1, result: null }));
    await expect.poll(() => store.keys('')).toEqual([]);
  });

  test('of a later release are refused and left alone', async () => {
    const store = await testStore(kind);
    const later = JSON.stringify({ format: FORMAT + 1, value: 1 });
    await store.set('node:id', later);
    await expect(
      tableOf(store, 'node').update('id', () => ({ value: 2, result: null })),
    ).rejects.toMatchObject({ problem: { code: 'store-format' } });
    expect(await store.get('node:id')).toBe(later);
  });
});
