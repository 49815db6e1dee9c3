import { randomBytes } from 'node:crypto';
import type { Person } from '../model/actor.ts';
import { type Attempt, attempt, problemOf } from '../model/problem.ts';
import type { Message } from '../present/slack/blocks.ts';
import { type Activity, progressNotice, withInviteHint } from '../present/slack/notices.ts';
import type { Upload } from '../present/slack/uploads.ts';
import type { Log } from '../services/ports/log.ts';
import type { Messenger, Posted } from './messenger.ts';
import { SlackRefusal } from './slack-call.ts';

const SLOW_MS = 1500;
const NOT_A_MEMBER = new Set(['not_in_channel', 'channel_not_found']);

export interface Origin extends Omit<Person, 'kind'> {
  readonly responseUrl: string;
  /** The message that was clicked, and the top of its thread. Null for a command. */
  readonly source: { readonly ts: string; readonly threadTs: string } | null;
}

/** One person's command or click, and the ways to answer it. Each way has a second one behind it. */
export class Conversation {
  readonly origin: Origin;
  readonly person: Person;
  /** Carries this request's id. */
  readonly log: Log;
  readonly #messenger: Messenger;

  constructor(origin: Origin, messenger: Messenger, log: Log) {
    const { userId, name, teamId, channelId } = origin;
    this.origin = origin;
    this.person = { kind: 'person', userId, name, teamId, channelId };
    const requestId = randomBytes(6).toString('hex');
    this.log = log.child({ requestId, user: userId, channel: channelId });
    this.#messenger = messenger;
  }

  /** Answers for all to see. Null where the bot is no member, and the response URL had to do. */
  async say(message: Message, threadTs?: string): Promise<Posted | null> {
    const { channelId, responseUrl } = this.origin;
    try {
      return await this.#messenger.post(channelId, message, { threadTs });
    } catch (error) {
      this.log.info({ problem: problemOf(error) }, 'answering through the response URL');
      const uninvited = error instanceof SlackRefusal && NOT_A_MEMBER.has(error.reason);
      const answer = uninvited ? withInviteHint(message) : message;
      await this.#messenger.respond(responseUrl, answer, 'public', threadTs);
      return null;
    }
  }

  /** Answers the person alone. */
  async whisper(message: Message): Promise<void> {
    const { channelId, userId, responseUrl } = this.origin;
    await this.#messenger
      .respond(responseUrl, message, 'private')
      .catch(() => this.#messenger.whisper(channelId, userId, message))
      .catch(() => this.#messenger.post(userId, message));
  }

  /** Shares files in the thread of a message of this channel. */
  upload(threadTs: string, uploads: readonly Upload[]): Promise<Attempt<void>> {
    return attempt(
      this.#messenger.upload({ channel: this.origin.channelId, ts: threadTs }, uploads),
    );
  }

  /** Tells the person if the work is slow. */
  async withProgress<T>(doing: Activity, work: Promise<T>): Promise<T> {
    const tell = (): void =>
      void this.whisper(progressNotice(doing)).catch((err: unknown) =>
        this.log.warn({ err }, 'progress was not shown'),
      );
    const timer = setTimeout(tell, SLOW_MS);
    try {
      return await work;
    } finally {
      clearTimeout(timer);
    }
  }
}
