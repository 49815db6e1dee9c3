import * as z from 'zod';
import { messageOf, ProblemError } from '../core/node/problem.ts';
import { parseJson } from '../core/node/text.ts';
import { encodeRecord, type RecordKind, stamp } from '../platform/store/kind.ts';
import { RecordTable, SET_ASIDE_MS, SET_ASIDE_PREFIX } from '../platform/store/record-table.ts';
import type { Store } from '../platform/store/store.ts';
import type { Table } from '../platform/store/table.ts';
import type { Log } from '../platform/system/log.ts';

const Old = z.object({ format: z.literal(1), value: z.unknown() });
/** Every release writes the format first. */
const OLD_START = '{"format":1,';

export function isOldRecord(text: string | null): boolean {
  return text?.startsWith(OLD_START) ?? false;
}

/**
 * A store's records of format 1. Each call can be repeated after a kill, so long as a step writes
 * what it takes from a record before it drops that record.
 */
export class OldRecords {
  readonly clusters: readonly string[];
  readonly store: Store;
  readonly log: Log;
  readonly nowMs: number;

  constructor(store: Store, clusters: readonly string[], log: Log, nowMs: number) {
    this.store = store;
    this.clusters = clusters;
    this.log = log;
    this.nowMs = nowMs;
  }

  /** Undefined if `name:id` is missing, damaged or migrated. */
  async get(name: string, id: string): Promise<unknown> {
    return Old.safeParse(parseJson((await this.store.get(`${name}:${id}`)) ?? '')).data?.value;
  }

  /** Rewrites each record of a kind that keeps its keys. Null drops it. */
  convert(
    kind: RecordKind<unknown>,
    change: (value: unknown, id: string) => unknown,
  ): Promise<void> {
    return this.#each(kind.name, async (key, text, id) => {
      // Its table then sets it aside, and replaces it as it does any damaged record.
      const value = await this.#tried(key, () => change(valueOf(text), id), { unmigrated: text });
      await this.store.swap(key, text, value === null ? null : stamp(kind, value), kind.ttlMs);
    });
  }

  /** Drops each record of a kind that is no more, once `use` has taken what it needs. */
  drop(name: string, use?: (value: unknown, id: string) => Promise<void>): Promise<void> {
    return this.#each(name, async (key, text, id) => {
      const isDamaged = await this.#tried(key, () => use?.(valueOf(text), id), true);
      if (isDamaged) await this.store.set(SET_ASIDE_PREFIX + key, text, SET_ASIDE_MS);
      await this.store.swap(key, text, null);
    });
  }

  /** One damaged item of a list must not cost the others. */
  wholeItems<T>(item: z.ZodType<T>, list: unknown, record: string): T[] {
    const results = z
      .array(z.unknown())
      .parse(list)
      .map((each) => item.safeParse(each));
    for (const { error } of results)
      if (error) this.log.error({ record, reason: error.message }, 'An item cannot be migrated');
    return results.flatMap((result) => (result.success ? [result.data] : []));
  }

  /** For records of format 2, such as those that an earlier step has written. */
  table<T>(kind: RecordKind<T>): Table<T> {
    return new RecordTable(this.store, kind, this.log);
  }

  /** Writes a record of format 2, unless its key is taken. */
  async add<T>(kind: RecordKind<T>, id: string, value: T): Promise<void> {
    await this.store.swap(`${kind.name}:${id}`, null, encodeRecord(kind, value), kind.ttlMs);
  }

  async #each(
    name: string,
    visit: (key: string, text: string, id: string) => Promise<void>,
  ): Promise<void> {
    for (const key of await this.store.keys(`${name}:`)) {
      const text = await this.store.get(key);
      if (text !== null && isOldRecord(text)) await visit(key, text, key.slice(name.length + 1));
    }
  }

  /** A store that fails ends the migration, and one damaged record does not. */
  async #tried(key: string, work: () => unknown, ifDamaged: unknown): Promise<unknown> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof ProblemError) throw error;
      this.log.error({ record: key, reason: messageOf(error) }, 'A record cannot be migrated');
      return ifDamaged;
    }
  }
}

function valueOf(text: string): unknown {
  return Old.parse(parseJson(text)).value;
}
