import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import Database from 'libsql';
import { ProblemError, messageOf, problemOf } from '../../model/problem.ts';
import { MINUTE_MS } from '../../model/units.ts';
import type { Log } from '../../services/ports/log.ts';
import type { LogRange, Store } from './store.ts';

export const SQLITE_FILE = 'kubelet-check.db';

// With WAL, `kubelet-check audit` reads beside a running bot. NORMAL spares a sweep one fsync per
// node: a crash of the bot loses nothing, and a power cut at most the last writes.
const SCHEMA = `
PRAGMA busy_timeout = 3000;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, expires_ms REAL, value TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS entries_by_expiry ON entries (expires_ms) WHERE expires_ms IS NOT NULL;
CREATE TABLE IF NOT EXISTS logs (
  id INTEGER PRIMARY KEY, log TEXT NOT NULL, at_ms INTEGER NOT NULL, entry TEXT NOT NULL,
  UNIQUE (log, entry)
);
CREATE INDEX IF NOT EXISTS logs_by_time ON logs (log, at_ms);`;

const LIVE = '(expires_ms IS NULL OR expires_ms > :now)';

// Each change is one statement, and so atomic between processes too.
const STATEMENTS = {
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

type StatementName = keyof typeof STATEMENTS;
type Parameters = Readonly<Record<string, string | number | null>>;

export async function openSqliteStore(folder: string, log: Log): Promise<Store> {
  const file = resolve(join(folder, SQLITE_FILE));
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const database = new Database(file);
    database.exec(SCHEMA);
    return new SqliteStore(database, file, log);
  } catch (error) {
    throw unavailable(file, error);
  }
}

class SqliteStore implements Store {
  readonly #database: Database.Database;
  readonly #file: string;
  readonly #statements = new Map<StatementName, Database.Statement<[Parameters]>>();
  readonly #expiry: NodeJS.Timeout;

  constructor(database: Database.Database, file: string, log: Log) {
    this.#database = database;
    this.#file = file;
    // Reads ignore what has expired; this only gives its space back.
    this.#expiry = setInterval(() => {
      try {
        this.#change('deleteExpired', { now: Date.now() });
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
    this.#change('set', { key, value, expires: expiryOf(ttlMs) });
  }

  async swap(
    key: string,
    expected: string | null,
    next: string | null,
    ttlMs?: number,
  ): Promise<boolean> {
    const now = Date.now();
    if (next === null) {
      if (expected === null) return this.#get(key) === null;
      return this.#change('deleteIf', { key, expected, now });
    }
    const entry = { key, value: next, expires: expiryOf(ttlMs), now };
    if (expected === null) return this.#change('create', entry);
    return this.#change('replace', { ...entry, expected });
  }

  async delete(key: string): Promise<void> {
    this.#change('delete', { key });
  }

  async keys(prefix: string): Promise<string[]> {
    return this.#column('keys', {
      from: prefix,
      to: `${prefix}\u{10ffff}`,
      now: Date.now(),
    }).sort();
  }

  async append(log: string, atMs: number, entry: string): Promise<void> {
    this.#change('append', { log, at: Math.floor(atMs), entry });
  }

  async readLog(log: string, { sinceMs = -Infinity, last = -1 }: LogRange = {}): Promise<string[]> {
    return this.#column('readLog', { log, since: sinceMs, last }).reverse();
  }

  async close(): Promise<void> {
    clearInterval(this.#expiry);
    this.#statements.clear();
    if (this.#database.open) this.#database.close();
  }

  #get(key: string): string | null {
    const row = this.#use('get', (statement) => statement.get({ key, now: Date.now() }));
    return (row as { value: string } | undefined)?.value ?? null;
  }

  #column(name: StatementName, parameters: Parameters): string[] {
    return this.#use(name, (statement) => statement.pluck().all(parameters) as string[]);
  }

  #change(name: StatementName, parameters: Parameters): boolean {
    return this.#use(name, (statement) => statement.run(parameters).changes > 0);
  }

  #use<T>(name: StatementName, work: (statement: Database.Statement<[Parameters]>) => T): T {
    try {
      // libsql aborts the whole process when a closed database is used.
      if (!this.#database.open) throw new Error('it was closed');
      const statement =
        this.#statements.get(name) ?? this.#database.prepare<Parameters>(STATEMENTS[name]);
      this.#statements.set(name, statement);
      return work(statement);
    } catch (error) {
      throw unavailable(this.#file, error);
    }
  }
}

function expiryOf(ttlMs: number | undefined): number | null {
  return ttlMs === undefined ? null : Date.now() + ttlMs;
}

function unavailable(file: string, error: unknown): ProblemError {
  return new ProblemError({
    code: 'store-unavailable',
    cause: `The store \`${file}\` cannot be used: ${messageOf(error)}.`,
    next: 'Set DATA_DIR to a folder on a local disk that the bot can write to and that has room.',
  });
}
