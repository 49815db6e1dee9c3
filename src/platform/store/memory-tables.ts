import type { Kinds, TablesOf } from './record-table.ts';
import type { Change, Opened, Table } from './table.ts';

/** Tables for one command, where there is no store. Nothing is encoded, and nothing expires. */
export function memoryTables<K extends Kinds>(kinds: K): TablesOf<K> {
  const tables = Object.keys(kinds).map((name) => [name, new MemoryTable()]);
  return Object.fromEntries(tables) as TablesOf<K>;
}

/** It copies nothing, so whoever reads a value must not change it. */
export class MemoryTable<T> implements Table<T> {
  readonly #values = new Map<string, T | null>();

  async get(id: string): Promise<T | null> {
    return this.#values.get(id) ?? null;
  }

  async set(id: string, value: T): Promise<void> {
    this.#values.set(id, value);
  }

  async delete(id: string): Promise<void> {
    this.#values.delete(id);
  }

  async idsUnder(prefix: string): Promise<string[]> {
    const ids = [...this.#values.keys()].filter((id) => id.startsWith(prefix));
    return ids.map((id) => id.slice(prefix.length));
  }

  async update<R>(id: string, change: (current: T | null) => Change<T, R>): Promise<R> {
    const { value, result } = change(this.#values.get(id) ?? null);
    this.#values.set(id, value);
    return result;
  }

  async open(id: string): Promise<Opened<T>> {
    const value = await this.get(id);
    const replace = (next: T | null): Promise<boolean> =>
      this.update(id, (now) => ({ value: now === value ? next : now, result: now === value }));
    return { value, replace };
  }
}
