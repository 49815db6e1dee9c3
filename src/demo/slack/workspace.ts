import { EventEmitter } from 'node:events';
import { BOT_USER } from './cast.ts';
import { checkMessage } from './limits.ts';
import type { Attachment, Content, Message, Part, SharedFile } from './message.ts';

/** One of Slack's error codes, such as `channel_not_found`. */
export class SlackError extends Error {
  readonly details: readonly string[];

  constructor(code: string, details: readonly string[] = []) {
    super(code);
    this.details = details;
  }
}

export type Fields = Readonly<Record<string, unknown>>;

type MessageRef = Pick<Message, 'channel'> &
  Partial<Pick<Message, 'threadTs' | 'visibleTo' | 'via' | 'files'>>;

/** What a person wrote. */
export interface Spoken extends Pick<Message, 'channel' | 'ts' | 'threadTs' | 'text'> {
  readonly user: string;
  readonly fileNames?: readonly string[];
}

/** The messages and files of the stand-in. Emits `change` after each. */
export class Workspace extends EventEmitter<{ change: [] }> {
  /** The bot's. */
  readonly messages: Message[] = [];
  readonly spoken: Spoken[] = [];
  readonly files = new Map<string, SharedFile>();
  /** People's files, by id. */
  readonly attachments = new Map<string, Attachment>();
  /** Everything that was refused for breaking a limit, which a fallback might otherwise hide. */
  readonly violations: string[] = [];

  #lastMicros = 0;
  nowMs = (): number => Date.now();

  /** Unique and rising, like Slack's. */
  nextTs(): string {
    this.#lastMicros = Math.max(this.#lastMicros + 1, this.nowMs() * 1000);
    return String(this.#lastMicros).replace(/\d{6}$/, '.$&');
  }

  /** The content of a request, if Slack would take it. */
  accept({ text, blocks }: Fields): Content {
    const violations = checkMessage({ text, blocks });
    if (violations.length > 0) {
      this.violations.push(...violations);
      if (blocks) throw new SlackError('invalid_blocks', violations);
      throw new SlackError(text ? 'msg_too_long' : 'no_text', violations);
    }
    return { text: text as string, blocks: (blocks ?? []) as Part[] };
  }

  post(place: MessageRef, content: Content): Message {
    const message: Message = {
      visibleTo: null,
      via: 'api',
      files: [],
      ...place,
      ...content,
      threadTs: this.#threadOf(place.channel, place.threadTs),
      ts: this.nextTs(),
      edits: [],
    };
    this.messages.push(message);
    this.emit('change');
    return message;
  }

  hear(words: Omit<Spoken, 'ts' | 'threadTs'>, under: string | null): Spoken {
    const spoken = { ...words, threadTs: this.#threadOf(words.channel, under), ts: this.nextTs() };
    this.spoken.push(spoken);
    this.emit('change');
    return spoken;
  }

  /** Returns the file's id. */
  attach(file: Attachment): string {
    const id = `F${this.nextTs().replace('.', '')}`;
    this.attachments.set(id, file);
    return id;
  }

  /** A reply to a message that is gone lands in the channel. */
  #threadOf(channel: string, ts: string | null | undefined): string | null {
    const parent =
      this.find(channel, ts) ??
      this.spoken.find((spoken) => spoken.channel === channel && spoken.ts === ts);
    return parent ? (parent.threadTs ?? parent.ts) : null;
  }

  find(channel: unknown, ts: unknown): Message | undefined {
    return this.messages.find((message) => message.channel === channel && message.ts === ts);
  }

  edit(message: Message, content: Content): void {
    message.edits.push({ text: message.text, blocks: message.blocks });
    Object.assign(message, content);
    this.emit('change');
  }

  delete(message: Message): void {
    const index = this.messages.indexOf(message);
    if (index !== -1) this.messages.splice(index, 1);
    this.emit('change');
  }
}

/** A message in the shape that the Web API and click payloads give it. */
export function toWireMessage({ ts, threadTs, text, blocks }: Message): Fields {
  return { type: 'message', user: BOT_USER, ts, thread_ts: threadTs ?? undefined, text, blocks };
}
