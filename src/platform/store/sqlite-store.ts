import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, ProblemError, problemOf } from '../../core/node/problem.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import { ownTurn } from '../system/event-loop.ts';
import type { Log } from '../system/log.ts';
import { isLedger, mustSurvivePowerCut } from './key-classes.ts';
import { noteTime, timeForExpiry } from './sqlite-clock.ts';
import { isFull, type Parameters, SqliteConnection } from './sqlite-connection.ts';
import { type Store, StoreFullError } from './store.ts';

export const SQLITE_FILE = 'kubelet-check.db';

const LIVE = '(expires_ms IS NULL OR expires_ms > :now)';

const SQL = {
  get: `SELECT value FROM entries WHERE key = :key AND ${LIVE}`,
  keys: `SELECT key FROM entries WHERE key >= :from AND key < :to AND ${LIVE}`,
  set: 'REPLACE INTO entries VALUES (:key, :expires, :value)',
  create: `INSERT INTO entries VALUES (:key, :expires, :value) ON CONFLICT (key)
    DO UPDATE SET expires_ms = :expires, value = :value WHERE NOT ${LIVE}`,
  replace: `UPDATE entries SET expires_ms = :expires, value = :value
    WHERE key = :key AND value = :expected AND ${LIVE}`,
  deleteIf: `DELETE FROM entries WHERE key = :key AND value = :expected AND ${LIVE}`,
  delete: 'DELETE FROM entries WHERE key = :key',
  deleteExpired: 'DELETE FROM entries WHERE expires_ms <= :now',
  append: 'INSERT OR IGNORE INTO logs (log, at_ms, entry) VALUES (:log, :at, :entry)',
  readLog: `SELECT entry FROM logs WHERE log = :log AND at_ms >= :since
    ORDER BY at_ms DESC, id DESC LIMIT :last`,
};

export async function openSqliteStore(folder: string, log: Log): Promise<Store> {
  const file = resolve(join(folder, SQLITE_FILE));
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return sqliteStore(file, log);
  } catch (error) {
    throw unavailable(file, error);
  }
}

function sqliteStore(file: string, log: Log): Store {
  const db = new SqliteConnection(file);

  /** SQLite answers at once. Without a turn for each call, a loop over records would shut commands out. */
  async function use<T>(work: () => T): Promise<T> {
    await ownTurn();
    try {
      // libsql aborts the whole process when a closed database is used.
      if (!db.isOpen) throw new Error('it was closed');
      return work();
    } catch (error) {
      throw unavailable(file, error);
    }
  }

  const get = (key: string): Promise<string | null> =>
    use(() => db.value<string>(SQL.get, { key, now: timeForExpiry(db) }));

  const change = (sql: string, key: string, at: (now: number) => Parameters): Promise<boolean> =>
    use(() => {
      const parameters = { key, ...at(timeForExpiry(db)) };
      const terms = { synced: mustSurvivePowerCut(key), mayOverdraw: isLedger(key) };
      return db.commit(terms, () => db.change(sql, parameters));
    });

  /** Reads ignore what has expired; this only gives its space back. */
  function tidy(): void {
    db.fitToDisk();
    const now = noteTime(db);
    db.commit({ synced: false }, () => db.change(SQL.deleteExpired, { now }));
  }
  const warn = (error: unknown): void =>
    log.warn(problemOf(error), 'Expired records were not deleted');
  const tidying = setInterval(() => void use(tidy).catch(warn), MINUTE_MS).unref();

  return {
    get,
    async set(key, value, ttlMs) {
      await change(SQL.set, key, (now) => ({ value, expires: expiryOf(now, ttlMs) }));
    },
    async swap(key, expected, value, ttlMs) {
      if (value === null) {
        if (expected === null) return (await get(key)) === null;
        return change(SQL.deleteIf, key, (now) => ({ expected, now }));
      }
      const entry = (now: number): Parameters => ({ value, expires: expiryOf(now, ttlMs), now });
      if (expected === null) return change(SQL.create, key, entry);
      return change(SQL.replace, key, (now) => ({ ...entry(now), expected }));
    },
    delete: async (key) => void (await change(SQL.delete, key, () => ({}))),
    keys: (from) =>
      use(() =>
        db.column(SQL.keys, { from, to: `${from}\u{10ffff}`, now: timeForExpiry(db) }).sort(),
      ),
    async append(name, atMs, entry) {
      const row = { log: name, at: Math.floor(atMs), entry };
      await use(() => db.commit({ synced: true }, () => db.change(SQL.append, row)));
    },
    readLog: (name, { sinceMs = -Infinity, last = -1 } = {}) =>
      use(() => db.column(SQL.readLog, { log: name, since: sinceMs, last }).reverse()),
    async close() {
      clearInterval(tidying);
      // After the calls that wait for their turns.
      await ownTurn();
      db.close();
    },
  };
}

function expiryOf(now: number, ttlMs: number | undefined): number | null {
  return ttlMs === undefined ? null : now + ttlMs;
}

function unavailable(file: string, error: unknown): ProblemError {
  return new (isFull(error) ? StoreFullError : ProblemError)({
    code: 'store-unavailable',
    cause: `The store \`${file}\` cannot be used: ${messageOf(error)}.`,
    next: 'Set DATA_DIR to a folder on a local disk that the bot can write to and that has room.',
  });
}
