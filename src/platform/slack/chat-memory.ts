import * as z from 'zod';
import { DAY_MS, SECOND_MS } from '../../core/node/units.ts';
import { recordKind } from '../store/kind.ts';
import type { TablesOf } from '../store/record-table.ts';
import type { Log } from '../system/log.ts';
import { StoredThreadSubject, type ThreadSubject, withSubject } from './thread-subject.ts';

export const CHAT_RECORDS = {
  /**
   * The messages and clicks that some replica has taken up, and when. Slack repeats an event for
   * six minutes, or for a day where delayed events are turned on.
   */
  heard: recordKind<number>('heard', z.number(), { ttlMs: DAY_MS }),
  threads: recordKind<ThreadSubject>('thread', StoredThreadSubject, { ttlMs: 30 * DAY_MS }),
};

/** The two clicks of a double click are closer than this. */
const DOUBLE_CLICK_MS = 2 * SECOND_MS;

/** A message that the bot can rewrite, reply under and share files under. */
export interface Posted {
  readonly channel: string;
  readonly ts: string;
}

const idOf = ({ channel, ts }: Posted): string => `${channel}/${ts}`;

/**
 * What all replicas remember of the chat. Nothing here throws: while the store is down, an answer
 * that comes twice or asks for a name is better than none.
 */
export class ChatMemory {
  readonly #tables: TablesOf<typeof CHAT_RECORDS>;
  readonly #log: Log;

  constructor(tables: TablesOf<typeof CHAT_RECORDS>, log: Log) {
    this.#tables = tables;
    this.#log = log;
  }

  /** True once for each message, however often and to whichever replica it is delivered. */
  isNewMessage(message: Posted): Promise<boolean> {
    return this.#isNew(idOf(message), 0);
  }

  /** False for the second half of a double click. `atMs` is by the chat's own clock. */
  isNewClick(message: Posted, button: string, atMs: number): Promise<boolean> {
    return this.#isNew(`${idOf(message)}/${button}`, atMs);
  }

  subjectOf(thread: Posted): Promise<ThreadSubject | null> {
    return this.#or(null, this.#tables.threads.get(idOf(thread)));
  }

  noteSubject(thread: Posted, subject: ThreadSubject): Promise<void> {
    const noting = this.#tables.threads.update(idOf(thread), (known) => ({
      value: withSubject(known, subject),
      result: undefined,
    }));
    return this.#or(undefined, noting);
  }

  #isNew(id: string, atMs: number): Promise<boolean> {
    const claiming = this.#tables.heard.update(id, (beforeMs) => {
      const isRepeat = beforeMs !== null && Math.abs(atMs - beforeMs) < DOUBLE_CLICK_MS;
      return { value: isRepeat ? beforeMs : atMs, result: !isRepeat };
    });
    return this.#or(true, claiming);
  }

  #or<T>(fallback: T, work: Promise<T>): Promise<T> {
    return work.catch((err: unknown) => {
      this.#log.warn({ err }, 'the chat goes on without its memory');
      return fallback;
    });
  }
}
