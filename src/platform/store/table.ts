/** The stored values of one kind. A call that cannot reach the store throws `store-unavailable`. */
export interface Table<T> {
  get(id: string): Promise<T | null>;
  /** `ttlMs` replaces the kind's own lifetime. */
  set(id: string, value: T, ttlMs?: number): Promise<void>;
  delete(id: string): Promise<void>;
  /** What follows the prefix in each id that has it. It can take a look at every key of the store. */
  idsUnder(prefix: string): Promise<string[]>;
  /**
   * Changes a value atomically. `change` runs again whenever someone else wrote first, so it must
   * have no effects of its own. A `value` of null deletes it.
   */
  update<R>(id: string, change: (current: T | null) => Change<T, R>): Promise<R>;
  /** Reads a value for a change that is too large a job for `update`'s callback. */
  open(id: string): Promise<Opened<T>>;
}

export interface Opened<T> {
  readonly value: T | null;
  /** Null deletes it. False if someone else has written since it was read: nothing is changed then. */
  replace(value: T | null): Promise<boolean>;
}

export interface Change<T, R> {
  readonly value: T | null;
  readonly result: R;
}
