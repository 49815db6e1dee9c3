import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, ProblemError, problemOf } from '../../core/node/problem.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import { ownTurn } from '../system/event-loop.ts';
import type { Log } from '../system/log.ts';
import { isLedger, mustSurvivePowerCut } from './key-classes.ts';
import { noteTime, timeForExpiry } from './sqlite-clock.ts';
import { isFull, SqliteConnection } from './sqlite-connection.ts';
import { type Store, StoreFullError } from './store.ts';

export const SQLITE_FILE = 'kubelet-check.db';

const LIVE = '(expires_ms IS NULL OR expires_ms > :now)';

const SQL = {
  get: `SELECT value FROM entries WHERE key = :key AND ${LIVE}`,
  keys: `SELECT key FROM entries WHERE key >= :from AND key < :to AND ${LIVE}`,
  set: 'REPLACE INTO entries VALUES (:key, :expires, :value)',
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

  async function use<T>(work: () => T): Promise<T> {
    try {
      // libsql aborts the whole process when a closed database is used.
      if (!db.isOpen) throw new Error('it was closed');
      return work();
    } catch (error) {
      throw unavailable(file, error);
    }
  }

  /** Writes `value` unless the key holds something else than `expected`. Null deletes it. */
  function write(
    key: string,
    value: string | null,
    ttlMs?: number,
    expected?: string | null,
  ): boolean {
    const now = timeForExpiry(db);
    return db.commit({ synced: mustSurvivePowerCut(key), mayOverdraw: isLedger(key) }, () => {
      if (expected !== undefined && db.value(SQL.get, { key, now }) !== expected) return false;
      if (value === null) db.change(SQL.delete, { key });
      else db.change(SQL.set, { key, value, expires: ttlMs === undefined ? null : now + ttlMs });
      return true;
    });
  }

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
    async get(key) {
      // SQLite answers at once. Without a turn for each record, a loop over them would shut commands out.
      await ownTurn();
      return use(() => db.value<string>(SQL.get, { key, now: timeForExpiry(db) }));
    },
    set: (key, value, ttlMs) => use(() => void write(key, value, ttlMs)),
    swap: (key, expected, value, ttlMs) => use(() => write(key, value, ttlMs, expected)),
    delete: (key) => use(() => void write(key, null)),
    keys: (from) =>
      use(() =>
        db.column(SQL.keys, { from, to: `${from}\u{10ffff}`, now: timeForExpiry(db) }).sort(),
      ),
    append: (name, atMs, entry) =>
      use(() =>
        db.commit({ synced: true }, () =>
          db.change(SQL.append, { log: name, at: Math.floor(atMs), entry }),
        ),
      ),
    readLog: (name, { sinceMs = -Infinity, last = -1 } = {}) =>
      use(() => db.column(SQL.readLog, { log: name, since: sinceMs, last }).reverse()),
    async close() {
      clearInterval(tidying);
      db.close();
    },
  };
}

function unavailable(file: string, error: unknown): ProblemError {
  return new (isFull(error) ? StoreFullError : ProblemError)({
    code: 'store-unavailable',
    cause: `The store \`${file}\` cannot be used: ${messageOf(error)}.`,
    next: 'Set DATA_DIR to a folder on a local disk that the bot can write to and that has room.',
  });
}
