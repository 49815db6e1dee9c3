import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SQLITE_FILE, openSqliteStore } from '../../src/adapters/store/sqlite-store.ts';
import { SILENT_LOG } from '../../src/adapters/system/log.ts';
import { HOUR_MS, MINUTE_MS } from '../../src/model/units.ts';
import { testBackend } from '../support/stores.ts';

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
