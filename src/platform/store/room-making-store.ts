import type { Log } from '../system/log.ts';
import { EXPENDABLE, type Expendable } from './key-classes.ts';
import { type LogRange, type Store, StoreFullError } from './store.ts';

/** Reading every record to find the least useful would take seconds, so a sample has to do. */
const SAMPLE_SIZE = 100;
const DROPPED_PER_SAMPLE = 25;
/** Ends a write's wait even while something else takes all the room that is made. */
const MAX_ROUNDS = 1000;

/**
 * When the store is full, deletes profiles and histories until the write fits, so that a pause or a
 * restart is never refused for their sake. Repeating the write is safe: a full store did nothing.
 */
export class RoomMakingStore implements Store {
  readonly #store: Store;
  readonly #log: Log;
  /** Writes that are refused together share one round of deleting. */
  readonly #roundByPrefix = new Map<string, Promise<boolean>>();

  constructor(store: Store, log: Log) {
    this.#store = store;
    this.#log = log;
  }

  set(key: string, value: string, ttlMs?: number): Promise<void> {
    return this.#withRoom(givingWayTo(key), () => this.#store.set(key, value, ttlMs));
  }

  swap(
    key: string,
    expected: string | null,
    next: string | null,
    ttlMs?: number,
  ): Promise<boolean> {
    return this.#withRoom(givingWayTo(key), () => this.#store.swap(key, expected, next, ttlMs));
  }

  append(log: string, atMs: number, entry: string): Promise<void> {
    return this.#withRoom(EXPENDABLE, () => this.#store.append(log, atMs, entry));
  }

  get(key: string): Promise<string | null> {
    return this.#store.get(key);
  }

  getMany(keys: readonly string[]): Promise<(string | null)[]> {
    return this.#store.getMany(keys);
  }

  delete(key: string): Promise<void> {
    return this.#store.delete(key);
  }

  keys(prefix: string): Promise<string[]> {
    return this.#store.keys(prefix);
  }

  readLog(log: string, range?: LogRange): Promise<string[]> {
    return this.#store.readLog(log, range);
  }

  close(): Promise<void> {
    return this.#store.close();
  }

  async #withRoom<T>(expendable: readonly Expendable[], write: () => Promise<T>): Promise<T> {
    for (let round = 0; ; round++) {
      try {
        return await write();
      } catch (error) {
        const mayRetry = error instanceof StoreFullError && round < MAX_ROUNDS;
        if (!mayRetry || !(await this.#makeRoom(expendable))) throw error;
      }
    }
  }

  /** False if there is nothing left to delete. */
  async #makeRoom(expendable: readonly Expendable[]): Promise<boolean> {
    for (const each of expendable) {
      const round =
        this.#roundByPrefix.get(each.prefix) ??
        this.#dropSome(each).finally(() => this.#roundByPrefix.delete(each.prefix));
      this.#roundByPrefix.set(each.prefix, round);
      if (await round) return true;
    }
    return false;
  }

  async #dropSome({ prefix, worthOf }: Expendable): Promise<boolean> {
    const keys = await this.#store.keys(prefix);
    if (keys.length === 0) return false;
    const stride = Math.ceil(keys.length / SAMPLE_SIZE);
    const sample: { key: string; worth: number }[] = [];
    // One by one, since a large answer takes memory that the store does not have.
    for (const key of keys.filter((_, at) => at % stride === 0)) {
      sample.push({ key, worth: worthOf((await this.#store.get(key)) ?? '') });
    }
    const dropped = sample.sort((a, b) => a.worth - b.worth).slice(0, DROPPED_PER_SAMPLE);
    for (const { key } of dropped) await this.#store.delete(key);
    this.#log.warn(
      { records: `${prefix}*`, deleted: dropped.length, next: 'Give the store more room.' },
      'The store is full, so profiles or histories were deleted',
    );
    return true;
  }
}

/** A record never displaces one that matters more. */
function givingWayTo(key: string): readonly Expendable[] {
  const rank = EXPENDABLE.findIndex(({ prefix }) => key.startsWith(prefix));
  return rank === -1 ? EXPENDABLE : EXPENDABLE.slice(0, rank + 1);
}
