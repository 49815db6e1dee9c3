import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, ProblemError, problemOf } from '../../core/node/problem.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import type { Log } from '../system/log.ts';
import { isLedger, mustSurvivePowerCut } from './key-classes.ts';
import { noteTime, timeForExpiry } from './sqlite-clock.ts';
import { isFull, type Parameters, SqliteConnection } from './sqlite-connection.ts';
import { type LogRange, type Store, StoreFullError } from './store.ts';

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
    return new SqliteStore(file, log);
  } catch (error) {
    throw unavailable(file, error);
  }
}

class SqliteStore implements Store {
  readonly #file: string;
  readonly #expiry: NodeJS.Timeout;
  readonly #connection: SqliteConnection;

  constructor(file: string, log: Log) {
    this.#file = file;
    this.#connection = new SqliteConnection(file);
    this.#expiry = setInterval(() => {
      try {
        this.#use((db) => db.fitToDisk());
        this.#deleteExpired();
      } catch (error) {
        log.warn(problemOf(error), 'Expired records were not deleted');
      }
    }, MINUTE_MS).unref();
  }

  async get(key: string): Promise<string | null> {
    return this.#get(key);
  }

  async getMany(keys: readonly string[]): Promise<(string | null)[]> {
    return keys.map((key) => this.#get(key));
  }

  async set(key: string, value: string, ttlMs?: number): Promise<void> {
    this.#change(SQL.set, key, (now) => ({ value, expires: expiryOf(now, ttlMs) }));
  }

  async swap(
    key: string,
    expected: string | null,
    next: string | null,
    ttlMs?: number,
  ): Promise<boolean> {
    if (next === null) {
      if (expected === null) return this.#get(key) === null;
      return this.#change(SQL.deleteIf, key, (now) => ({ expected, now }));
    }
    const entry = (now: number): Parameters => ({
      value: next,
      expires: expiryOf(now, ttlMs),
      now,
    });
    if (expected === null) return this.#change(SQL.create, key, entry);
    return this.#change(SQL.replace, key, (now) => ({ ...entry(now), expected }));
  }

  async delete(key: string): Promise<void> {
    this.#change(SQL.delete, key, () => ({}));
  }

  async keys(prefix: string): Promise<string[]> {
    const range = { from: prefix, to: `${prefix}\u{10ffff}` };
    return this.#use((db) => db.column(SQL.keys, { ...range, now: timeForExpiry(db) })).sort();
  }

  async append(log: string, atMs: number, entry: string): Promise<void> {
    const row = { log, at: Math.floor(atMs), entry };
    this.#use((db) => db.commit({ synced: true }, () => db.change(SQL.append, row)));
  }

  async readLog(log: string, { sinceMs = -Infinity, last = -1 }: LogRange = {}): Promise<string[]> {
    return this.#use((db) => db.column(SQL.readLog, { log, since: sinceMs, last })).reverse();
  }

  async close(): Promise<void> {
    clearInterval(this.#expiry);
    this.#connection.close();
  }

  #get(key: string): string | null {
    return this.#use((db) => db.value<string>(SQL.get, { key, now: timeForExpiry(db) }));
  }

  #change(sql: string, key: string, parametersAt: (now: number) => Parameters): boolean {
    return this.#use((db) => {
      const parameters = { key, ...parametersAt(timeForExpiry(db)) };
      const terms = { synced: mustSurvivePowerCut(key), mayOverdraw: isLedger(key) };
      return db.commit(terms, () => db.change(sql, parameters));
    });
  }

  /** Reads ignore what has expired; this only gives its space back. */
  #deleteExpired(): void {
    this.#use((db) => {
      const now = noteTime(db);
      db.commit({ synced: false }, () => db.change(SQL.deleteExpired, { now }));
    });
  }

  #use<T>(work: (connection: SqliteConnection) => T): T {
    try {
      // libsql aborts the whole process when a closed database is used.
      if (!this.#connection.isOpen) throw new Error('it was closed');
      return work(this.#connection);
    } catch (error) {
      throw unavailable(this.#file, error);
    }
  }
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
