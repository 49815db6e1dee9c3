import { SECOND_MS } from '../../core/node/units.ts';
import type { Log } from '../system/log-port.ts';
import type { ChatTables } from './chat-records.ts';
import { type ThreadSubject, withSubject } from './thread-subject.ts';

export interface Thread {
  readonly channel: string;
  readonly ts: string;
}

/** The two clicks of a double click are closer than this. */
const DOUBLE_CLICK_MS = 2 * SECOND_MS;

const idOf = ({ channel, ts }: Thread): string => `${channel}/${ts}`;

/**
 * What all replicas remember of the chat. Nothing here throws: while the store is down, an answer
 * that comes twice or asks for a name is better than none.
 */
export class ChatMemory {
  readonly #tables: Pick<ChatTables, 'heard' | 'threads'>;
  readonly #log: Log;

  constructor(tables: Pick<ChatTables, 'heard' | 'threads'>, log: Log) {
    this.#tables = tables;
    this.#log = log;
  }

  /** True once for each message, however often and to whichever replica it is delivered. */
  isNewMessage(message: Thread): Promise<boolean> {
    return this.#isNew(idOf(message), 0);
  }

  /** False for the second half of a double click. `atMs` is by the chat's own clock. */
  isNewClick(message: Thread, button: string, atMs: number): Promise<boolean> {
    return this.#isNew(`${idOf(message)}/${button}`, atMs);
  }

  subjectOf(thread: Thread): Promise<ThreadSubject | null> {
    return this.#or(null, this.#tables.threads.get(idOf(thread)));
  }

  noteSubject(thread: Thread, subject: ThreadSubject): Promise<void> {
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
