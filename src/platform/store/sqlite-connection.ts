import Database from 'libsql';
import { MIB } from '../../core/node/units.ts';
import { DiskReserve, sizeOf } from './disk-reserve.ts';

// With WAL, `kubelet-check audit` reads beside a running bot.
const SCHEMA = `
PRAGMA busy_timeout = 3000;
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, expires_ms REAL, value TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS entries_by_expiry ON entries (expires_ms) WHERE expires_ms IS NOT NULL;
CREATE TABLE IF NOT EXISTS logs (
  id INTEGER PRIMARY KEY, log TEXT NOT NULL, at_ms INTEGER NOT NULL, entry TEXT NOT NULL,
  UNIQUE (log, entry)
);
CREATE INDEX IF NOT EXISTS logs_by_time ON logs (log, at_ms);
CREATE TABLE IF NOT EXISTS clock (id INTEGER PRIMARY KEY, seen_ms REAL NOT NULL);`;

type Parameters = Readonly<Record<string, string | number | null>>;

/** Even a delete is first written to the WAL, so on a disk that is quite full no room can be made. */
const SPARED_FOR_WAL_BYTES = 32 * MIB;
/** On a disk with less than that to spare, the ledger and the trail still get this much. */
const MIN_DATABASE_BYTES = 4 * MIB;

export function isFull(error: unknown): boolean {
  return error instanceof Error && 'code' in error && error.code === 'SQLITE_FULL';
}

/** One connection and its prepared statements. */
export class SqliteConnection {
  readonly #file: string;
  readonly #reserve: DiskReserve;
  readonly #database: Database.Database;
  readonly #statementBySql = new Map<string, Database.Statement<[Parameters]>>();

  constructor(file: string) {
    this.#file = file;
    this.#reserve = new DiskReserve(`${file}-reserve`);
    // Even to open the database takes room.
    this.#reserve.release();
    this.#database = new Database(file);
    try {
      this.#database.exec(SCHEMA);
      this.fitToDisk();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** The column named `value` of the first row. */
  value<T>(sql: string, parameters: Parameters = {}): T | null {
    const row = this.#use(sql, (statement) => statement.get(parameters));
    return (row as { value: T } | undefined)?.value ?? null;
  }

  column(sql: string, parameters: Parameters): string[] {
    return this.#use(sql, (statement) => statement.pluck().all(parameters) as string[]);
  }

  /** Only for use within `commit`. */
  change(sql: string, parameters: Parameters): void {
    this.#use(sql, (statement) => statement.run(parameters));
  }

  /**
   * On a full disk it reuses the WAL, and then draws on the reserve. A write that `mayOverdraw`
   * also gets the room that is otherwise spared.
   */
  commit<T>(
    { synced, mayOverdraw = false }: { synced: boolean; mayOverdraw?: boolean },
    work: () => T,
  ): T {
    try {
      return this.#commit(synced, work);
    } catch (error) {
      if (!isFull(error) || !(mayOverdraw || this.#reserve.isDiskFull())) throw error;
    }
    for (;;) {
      try {
        this.#database.exec('PRAGMA wal_checkpoint(PASSIVE)');
        this.#limitPages(mayOverdraw ? 0 : SPARED_FOR_WAL_BYTES);
        return this.#commit(synced, work);
      } catch (error) {
        if (!isFull(error) || !this.#reserve.release()) throw error;
      } finally {
        this.#limitPages(SPARED_FOR_WAL_BYTES);
      }
    }
  }

  /**
   * A statement that waits in vain for the lock stays unfinished, and SQLite then puts off every
   * implicit commit without a word. So BEGIN takes the lock, and COMMIT either commits or fails.
   * A crash of the bot loses no commit, and a power cut none that was `synced`.
   */
  #commit<T>(synced: boolean, work: () => T): T {
    this.#database.exec(`PRAGMA synchronous = ${synced ? 'FULL' : 'NORMAL'}; BEGIN IMMEDIATE`);
    try {
      const result = work();
      this.#database.exec('COMMIT');
      return result;
    } catch (error) {
      if (this.#database.inTransaction) this.#database.exec('ROLLBACK');
      throw error;
    }
  }

  /** Has SQLite report that it is full a little before the disk is. */
  fitToDisk(): void {
    this.#reserve.refill();
    this.#limitPages(SPARED_FOR_WAL_BYTES);
  }

  #limitPages(sparedBytes: number): void {
    const freeBytes = this.#reserve.freeBytes();
    if (freeBytes === null) return;
    const roomBytes = sizeOf(this.#file) + sizeOf(`${this.#file}-wal`) + freeBytes;
    const maxBytes = Math.max(MIN_DATABASE_BYTES, roomBytes - sparedBytes);
    const pageBytes = this.value<number>('SELECT page_size AS value FROM pragma_page_size') ?? 1;
    this.#database.exec(`PRAGMA max_page_count = ${Math.floor(maxBytes / pageBytes)}`);
  }

  get isOpen(): boolean {
    return this.#database.open;
  }

  close(): void {
    this.#statementBySql.clear();
    if (this.#database.open) this.#database.close();
  }

  #use<T>(sql: string, work: (statement: Database.Statement<[Parameters]>) => T): T {
    const statement = this.#statementBySql.get(sql) ?? this.#database.prepare<Parameters>(sql);
    // It is kept only if it succeeds, since libsql cannot reset one that failed.
    this.#statementBySql.delete(sql);
    const result = work(statement);
    this.#statementBySql.set(sql, statement);
    return result;
  }
}
