import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SQLITE_FILE, openSqliteStore } from '../../../src/platform/store/sqlite-store.ts';
import { SILENT_LOG } from '../../../src/platform/system/log.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../src/core/node/units.ts';
import { emptyLedger } from '../../../src/features/restarts/rules/ledger.ts';
import { storageOn, testBackend } from '../../support/stores.ts';

test('deletes what has expired, unasked', async () => {
  const backend = await testBackend('sqlite');
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const store = await backend.open();
  await store.set('brief', 'v', 1000);
  await store.set('long', 'v', HOUR_MS);
  vi.advanceTimersByTime(MINUTE_MS);
  const database = new Database(join(backend.config.DATA_DIR, SQLITE_FILE));
  expect(database.prepare('SELECT key FROM entries').pluck().all()).toEqual(['long']);
  database.close();
});

test('opens and reads while another process is writing', async () => {
  const backend = await testBackend('sqlite');
  await (await backend.open()).append('audit', 1, 'entry');
  const writer = new Database(join(backend.config.DATA_DIR, SQLITE_FILE));
  writer.exec('BEGIN EXCLUSIVE; DELETE FROM logs');
  expect(await (await backend.open()).readLog('audit')).toEqual(['entry']);
  writer.close();
});

test('names the file and the setting when it cannot be used, and overwrites nothing', async () => {
  const { DATA_DIR } = (await testBackend('sqlite')).config;
  const file = join(DATA_DIR, SQLITE_FILE);
  writeFileSync(file, 'something else '.repeat(100));
  await expect(openSqliteStore(DATA_DIR, SILENT_LOG)).rejects.toThrow(/not a database.*DATA_DIR/);
  await expect(openSqliteStore(join(file, 'below'), SILENT_LOG)).rejects.toThrow(file);
  expect(readFileSync(file, 'utf8')).toBe('something else '.repeat(100));
});

test('syncs the ledger and the trail to the disk, and not what a sweep writes', async () => {
  const backend = await testBackend('sqlite');
  const store = await backend.open();
  const database = new Database(join(backend.config.DATA_DIR, SQLITE_FILE));
  onTestFinished(() => void database.close());
  // A trigger runs on the writer's connection, so it sees the setting that the commit will use.
  database.exec(`CREATE TABLE seen (name, synchronous);
    CREATE TRIGGER a AFTER INSERT ON entries
      BEGIN INSERT INTO seen SELECT new.key, synchronous FROM pragma_synchronous; END;
    CREATE TRIGGER b AFTER INSERT ON logs
      BEGIN INSERT INTO seen SELECT new.log, synchronous FROM pragma_synchronous; END;`);
  const { tables, nodes } = storageOn(store);
  await tables.ledgers.update('prod', () => ({ value: emptyLedger('prod'), result: null }));
  await nodes.seed({ cluster: 'prod', node: 'a' }, 'uid', []);
  await store.append('audit', 1, 'entry');
  const [NORMAL, FULL] = [1, 2];
  expect(database.prepare('SELECT * FROM seen').raw().all()).toEqual([
    ['restarts:prod', FULL],
    ['node:prod/a', NORMAL],
    ['audit', FULL],
  ]);
});

test.each([
  ['runs on', false],
  ['starts anew', true],
])('lifetimes pass over a jump of the clock, when the bot %s', async (_, startsAnew) => {
  const backend = await testBackend('sqlite');
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let store = await backend.open();
  async function jump(byMs: number) {
    if (startsAnew) await store.close();
    vi.setSystemTime(Date.now() + byMs);
    if (startsAnew) store = await backend.open();
    vi.advanceTimersByTime(MINUTE_MS);
  }
  await store.set('before', 'v', 30 * DAY_MS);
  await jump(40 * DAY_MS);
  expect(await store.get('before')).toBe('v');
  await store.set('during', 'v', HOUR_MS);
  await jump(-40 * DAY_MS);
  expect(await store.keys('')).toEqual(['before', 'during']);
  vi.advanceTimersByTime(HOUR_MS);
  expect(await store.keys('')).toEqual(['before']);
});
