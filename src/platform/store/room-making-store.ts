import type { Log } from '../system/log.ts';
import { EXPENDABLE, type Expendable } from './key-classes.ts';
import { type Store, StoreFullError } from './store.ts';

/** Reading every record to find the least useful would take seconds, so a sample has to do. */
const SAMPLE_SIZE = 100;
const DROPPED_PER_SAMPLE = 25;
/** Ends a write's wait even while something else takes all the room that is made. */
const MAX_ROUNDS = 1000;

/**
 * When the store is full, deletes profiles and histories until the write fits, so that a pause or a
 * restart is never refused for their sake. Repeating the write is safe: a full store did nothing.
 */
export function makingRoom(store: Store, log: Log): Store {
  /** Writes that are refused together share one round of deleting. */
  const roundByPrefix = new Map<string, Promise<boolean>>();

  async function withRoom<T>(
    expendable: readonly Expendable[],
    write: () => Promise<T>,
  ): Promise<T> {
    for (let round = 0; ; round++) {
      try {
        return await write();
      } catch (error) {
        const mayRetry = error instanceof StoreFullError && round < MAX_ROUNDS;
        if (!mayRetry || !(await makeRoom(expendable))) throw error;
      }
    }
  }

  /** False if there is nothing left to delete. */
  async function makeRoom(expendable: readonly Expendable[]): Promise<boolean> {
    for (const each of expendable) {
      const round =
        roundByPrefix.get(each.prefix) ??
        dropSome(store, each, log).finally(() => roundByPrefix.delete(each.prefix));
      roundByPrefix.set(each.prefix, round);
      if (await round) return true;
    }
    return false;
  }

  return {
    ...store,
    set: (key, ...rest) => withRoom(givingWayTo(key), () => store.set(key, ...rest)),
    swap: (key, ...rest) => withRoom(givingWayTo(key), () => store.swap(key, ...rest)),
    append: (...args) => withRoom(EXPENDABLE, () => store.append(...args)),
  };
}

async function dropSome(store: Store, { prefix, worthOf }: Expendable, log: Log): Promise<boolean> {
  const keys = await store.keys(prefix);
  if (keys.length === 0) return false;
  const stride = Math.ceil(keys.length / SAMPLE_SIZE);
  const sample: { key: string; worth: number }[] = [];
  // One by one, since a large answer takes memory that the store does not have.
  for (const key of keys.filter((_, at) => at % stride === 0)) {
    sample.push({ key, worth: worthOf((await store.get(key)) ?? '') });
  }
  const dropped = sample.sort((a, b) => a.worth - b.worth).slice(0, DROPPED_PER_SAMPLE);
  for (const { key } of dropped) await store.delete(key);
  log.warn(
    { records: `${prefix}*`, deleted: dropped.length, next: 'Give the store more room.' },
    'The store is full, so profiles or histories were deleted',
  );
  return true;
}

/** A record never displaces one that matters more. */
function givingWayTo(key: string): readonly Expendable[] {
  const rank = EXPENDABLE.findIndex(({ prefix }) => key.startsWith(prefix));
  return rank === -1 ? EXPENDABLE : EXPENDABLE.slice(0, rank + 1);
}
