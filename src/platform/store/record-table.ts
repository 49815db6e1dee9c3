import { ProblemError } from '../../core/node/problem.ts';
import { DAY_MS } from '../../core/node/units.ts';
import type { Log } from '../system/log.ts';
import { type Decoded, decodeRecord, encodeRecord, type RecordKind, stamp } from './kind.ts';
import type { Store } from './store.ts';
import type { Change, Opened, Table } from './table.ts';

/** Starts the key under which a damaged record is kept, for someone to look at. */
export const SET_ASIDE_PREFIX = 'damaged:';
export const SET_ASIDE_MS = 30 * DAY_MS;

const MAX_SWAPS = 200;
const BUSY = {
  code: 'store-busy',
  cause: 'Too many changes reached the store at once, and this one was not made.',
  next: 'Try again.',
};

/** The records of one kind. A damaged one is named in the log, set aside, and read as absent. */
export class RecordTable<T> implements Table<T> {
  readonly #store: Store;
  readonly #kind: RecordKind<T>;
  readonly #log: Log;

  constructor(store: Store, kind: RecordKind<T>, log: Log) {
    this.#store = store;
    this.#kind = kind;
    this.#log = log;
  }

  async get(id: string): Promise<T | null> {
    return (await this.open(id)).value;
  }

  async set(id: string, value: T, ttlMs = this.#kind.ttlMs): Promise<void> {
    await this.#store.set(this.#keyOf(id), encodeRecord(this.#kind, value), ttlMs);
  }

  async delete(id: string): Promise<void> {
    await this.#store.delete(this.#keyOf(id));
  }

  async idsUnder(prefix: string): Promise<string[]> {
    const start = this.#keyOf(prefix);
    return (await this.#store.keys(start)).map((key) => key.slice(start.length));
  }

  async update<R>(id: string, change: (current: T | null) => Change<T, R>): Promise<R> {
    for (let tries = 0; tries < MAX_SWAPS; tries++) {
      const record = await this.open(id);
      const { value, result } = change(record.value);
      if (await record.replace(value)) return result;
    }
    throw new ProblemError(BUSY);
  }

  async open(id: string): Promise<Opened<T>> {
    for (let tries = 0; tries < MAX_SWAPS; tries++) {
      const text = await this.#store.get(this.#keyOf(id));
      const decoded = text === null ? null : decodeRecord(this.#kind, text);
      const replace = async (next: T | null): Promise<boolean> => {
        const after = next === null ? null : encodeRecord(this.#kind, next);
        return after === text || this.#swap(id, text, after);
      };
      if (!decoded?.isDamaged) return { value: decoded?.value ?? null, replace };
      await this.#setAside(id, text ?? '', decoded);
    }
    throw new ProblemError(BUSY);
  }

  async #setAside(
    id: string,
    text: string,
    damage: Decoded<T> & { isDamaged: true },
  ): Promise<void> {
    const record = this.#keyOf(id);
    const keptAs = SET_ASIDE_PREFIX + record;
    await this.#store.set(keptAs, text, SET_ASIDE_MS);
    const replacement = this.#kind.replacement?.(damage.remains, id) ?? null;
    if (await this.#swap(id, text, replacement === null ? null : stamp(this.#kind, replacement))) {
      this.#log.error({ record, reason: damage.reason, keptAs }, 'A damaged record was set aside');
    }
  }

  #swap(id: string, expected: string | null, next: string | null): Promise<boolean> {
    return this.#store.swap(this.#keyOf(id), expected, next, this.#kind.ttlMs);
  }

  #keyOf(id: string): string {
    return `${this.#kind.name}:${id}`;
  }
}

/** A feature's kinds of record, by the name of the table that holds each. */
export type Kinds = Readonly<Record<string, RecordKind<unknown>>>;

export type TablesOf<K extends Kinds> = {
  readonly [Name in keyof K]: K[Name] extends RecordKind<infer T> ? Table<T> : never;
};

export function openTables<K extends Kinds>(store: Store, kinds: K, log: Log): TablesOf<K> {
  const tables = Object.entries(kinds).map(([name, kind]) => [
    name,
    new RecordTable(store, kind, log),
  ]);
  return Object.fromEntries(tables) as TablesOf<K>;
}
