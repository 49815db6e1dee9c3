// The store's contract after a failure: whatever it confirms, another connection sees.
import { join } from 'node:path';
import Database from 'libsql';
import { describe, expect, test } from 'vitest';
import { SQLITE_FILE } from '../../../src/platform/store/sqlite-store.ts';
import type { Store } from '../../../src/platform/store/store.ts';
import { tell } from '../../support/redis.ts';
import {
  STORE_KINDS,
  type StoreKind,
  type startBackend,
  testBackend,
} from '../../support/stores.ts';

type Backend = Awaited<ReturnType<typeof startBackend>>;
/** Makes writes fail, and returns the way to mend it. */
type Failure = (backend: Backend) => Promise<() => unknown>;

const inSqlite =
  (harm: string, mend: string): Failure =>
  async ({ config }) => {
    const other = new Database(join(config.DATA_DIR, SQLITE_FILE));
    other.exec(harm);
    return () => {
      other.exec(mend);
      other.close();
    };
  };

const inRedis =
  (harm: string, mend: string): Failure =>
  async ({ redis }) => {
    const send = (line: string) => tell(redis!, ...(line.split(' ') as [string]));
    await send(harm);
    return () => send(mend);
  };

const FAILURES: Record<StoreKind, Record<string, Failure>> = {
  sqlite: {
    'another process held the lock': inSqlite('BEGIN IMMEDIATE', 'ROLLBACK'),
    'a statement was refused half-way': inSqlite(
      `CREATE TRIGGER a AFTER INSERT ON entries BEGIN SELECT RAISE(FAIL, 'no'); END;
       CREATE TRIGGER b AFTER UPDATE ON entries BEGIN SELECT RAISE(FAIL, 'no'); END;
       CREATE TRIGGER c AFTER INSERT ON logs BEGIN SELECT RAISE(FAIL, 'no'); END;`,
      'DROP TRIGGER a; DROP TRIGGER b; DROP TRIGGER c',
    ),
  },
  redis: {
    'it was full': inRedis('CONFIG SET maxmemory 1', 'CONFIG SET maxmemory 0'),
    'it lacked replicas': inRedis(
      'CONFIG SET min-replicas-to-write 1',
      'CONFIG SET min-replicas-to-write 0',
    ),
    'it was down': async ({ redis }) => {
      await redis!.kill();
      return () => redis!.restart();
    },
    'it was frozen': async ({ redis }) => {
      redis!.freeze();
      return () => redis!.thaw();
    },
  },
};

const WRITES: Record<string, (store: Store, name: string) => Promise<unknown>> = {
  set: (store, name) => store.set(name, 'new'),
  create: (store, name) => store.swap(name, null, 'new'),
  replace: (store, name) => store.swap(`old-${name}`, 'old', 'new'),
  append: (store, name) => store.append(name, 1, 'new'),
};

describe.each(STORE_KINDS)('the store on %s', (kind) => {
  test.each(Object.keys(FAILURES[kind]))('commits what it confirms after %s', async (failure) => {
    const backend = await testBackend(kind);
    const [store, second] = [await backend.open(), await backend.open()];
    for (const [failed, failedWrite] of Object.entries(WRITES)) {
      for (const key of ['old-lost', `old-${failed}-replace`, 'doomed'])
        await store.set(key, 'old');
      const mend = await FAILURES[kind][failure]!(backend);
      await expect(failedWrite(store, 'lost')).rejects.toMatchObject({
        problem: { code: 'store-unavailable' },
      });
      await mend();
      for (const each of [store, second]) await expect.poll(() => each.get('doomed')).toBe('old');

      // A different statement comes first, since running the failed one again would reset it.
      await store.delete('doomed');
      expect(await second.get('doomed')).toBeNull();
      for (const [name, write] of Object.entries(WRITES)) await write(store, `${failed}-${name}`);
      const keys = [`${failed}-set`, `${failed}-create`, `old-${failed}-replace`];
      expect(await Promise.all(keys.map(second.get))).toEqual(['new', 'new', 'new']);
      expect(await second.readLog(`${failed}-append`)).toEqual(['new']);
    }
  });
});
