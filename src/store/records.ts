import { ProblemError } from '../problem.ts';
import type { Store } from './store.ts';

/** Stamped on everything stored. Raise it only together with a migration in `decodeRecord`. */
export const FORMAT_VERSION = 1;

const MAX_SWAPS = 200;

export function encodeRecord(value: unknown): string {
  return JSON.stringify({ format: FORMAT_VERSION, value });
}

export function decodeRecord<T>(text: string): T {
  const { format, value } = JSON.parse(text) as { format: number; value: T };
  if (format === FORMAT_VERSION) return value;
  throw new ProblemError({
    code: 'store-format',
    cause: `The store holds data of format ${format}, and this release reads ${FORMAT_VERSION}.`,
    next: 'Run the release that wrote it, or a later one. The data was left as it is.',
  });
}

/** The stored values of one kind, as versioned JSON under `kind:id`. */
export class Records<T> {
  readonly #store: Store;
  readonly #prefix: string;
  readonly #ttlMs: number | undefined;

  /** A record expires `ttlMs` after it was last written. */
  constructor(store: Store, kind: string, ttlMs?: number) {
    this.#store = store;
    this.#prefix = `${kind}:`;
    this.#ttlMs = ttlMs;
  }

  async get(id: string): Promise<T | null> {
    const text = await this.#store.get(this.#prefix + id);
    return text === null ? null : decodeRecord<T>(text);
  }

  async getMany(ids: readonly string[]): Promise<(T | null)[]> {
    const texts = await this.#store.getMany(ids.map((id) => this.#prefix + id));
    return texts.map((text) => (text === null ? null : decodeRecord<T>(text)));
  }

  async set(id: string, value: T): Promise<void> {
    await this.#store.set(this.#prefix + id, encodeRecord(value), this.#ttlMs);
  }

  async delete(id: string): Promise<void> {
    await this.#store.delete(this.#prefix + id);
  }

  /**
   * Changes a record atomically. `change` runs again whenever someone else wrote first, so it must
   * have no effects of its own. A `value` of null deletes the record.
   */
  async update<R>(
    id: string,
    change: (current: T | null) => { readonly value: T | null; readonly result: R },
  ): Promise<R> {
    const key = this.#prefix + id;
    for (let swaps = 0; swaps < MAX_SWAPS; swaps++) {
      const before = await this.#store.get(key);
      const { value, result } = change(before === null ? null : decodeRecord<T>(before));
      const after = value === null ? null : encodeRecord(value);
      if (after === before) return result;
      if (await this.#store.swap(key, before, after, this.#ttlMs)) return result;
    }
    throw new ProblemError({
      code: 'store-busy',
      cause: 'Too many changes reached the store at once, and this one was not made.',
      next: 'Try again.',
    });
  }
}
