import { ProblemError } from '../../core/node/problem.ts';

/**
 * The primitives that Redis and SQLite both offer. All logic sits above them, written once.
 * A call that cannot reach the store fails within seconds, with the problem `store-unavailable`,
 * and is never sent again by itself: its caller must assume that it may or may not have happened.
 */
export interface Store {
  readonly get: (key: string) => Promise<string | null>;
  readonly set: (key: string, value: string, ttlMs?: number) => Promise<void>;
  /** Writes `next` only if the key holds `expected`. Null stands for no key, on either side. */
  readonly swap: (key: string, expected: Text, next: Text, ttlMs?: number) => Promise<boolean>;
  readonly delete: (key: string) => Promise<void>;
  readonly keys: (prefix: string) => Promise<string[]>;
  /** Adds to an append-only log. Adding the same entry again changes nothing. */
  readonly append: (log: string, atMs: number, entry: string) => Promise<void>;
  /** Oldest first. */
  readonly readLog: (log: string, range?: LogRange) => Promise<string[]>;
  readonly close: () => Promise<void>;
}

type Text = string | null;

/** A write was refused for want of room, and so is known not to have happened. */
export class StoreFullError extends ProblemError {}

export interface LogRange {
  readonly sinceMs?: number;
  /** Only this many of the newest entries. */
  readonly last?: number;
}
