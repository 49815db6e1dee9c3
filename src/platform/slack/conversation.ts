import { randomBytes } from 'node:crypto';
import { type Attempt, attempt, problemOf } from '../../core/node/problem.ts';
import type { Person } from '../access/actor.ts';
import type { Log } from '../system/log.ts';
import type { Posted } from './chat-memory.ts';
import type { Messages } from './messages.ts';
import type { Messenger } from './messenger.ts';
import { SlackRefusal } from './slack-call.ts';
import type { Upload, View } from './views/blocks.ts';
import {
  type Activity,
  notAttachedNotice,
  progressNotice,
  withInviteHint,
} from './views/notices.ts';

const SLOW_MS = 1500;
const NOT_A_MEMBER = new Set(['not_in_channel', 'channel_not_found']);

export interface Origin extends Omit<Person, 'kind'> {
  /** Null for a mention or a DM. */
  readonly responseUrl: string | null;
  /** The thread that all answers go to, where the conversation is in one. */
  readonly threadTs?: string;
  /** The message that was clicked, and the top of its thread. Null for a command. */
  readonly source: { readonly ts: string; readonly threadTs: string } | null;
}

/** One person's command, message or click, and the ways to answer it. Each way has a fallback. */
export class Conversation {
  readonly origin: Origin;
  person: Person;
  /** Carries this request's id. */
  readonly log: Log;
  readonly #messenger: Messenger;
  readonly #messages: Messages;

  constructor(origin: Origin, messenger: Messenger, messages: Messages, log: Log) {
    const { userId, name, teamId, channelId } = origin;
    this.origin = origin;
    this.person = { kind: 'person', userId, name, teamId, channelId };
    const requestId = randomBytes(6).toString('hex');
    this.log = log.child({ requestId, user: userId, channel: channelId });
    this.#messenger = messenger;
    this.#messages = messages;
  }

  /** Answers for all to see. Null if the bot could not post, and answered through the response URL. */
  async say(view: View, threadTs = this.origin.threadTs): Promise<Posted | null> {
    const { channelId, responseUrl } = this.origin;
    try {
      const posted = await this.#messenger.post(channelId, view, { threadTs });
      await this.#messages.keepLive(posted, view);
      return posted;
    } catch (error) {
      if (responseUrl === null) throw error;
      this.log.info({ problem: problemOf(error) }, 'answering through the response URL');
      const uninvited = error instanceof SlackRefusal && NOT_A_MEMBER.has(error.reason);
      const answer = uninvited ? withInviteHint(view) : view;
      await this.#messenger.respond(responseUrl, answer, 'public', threadTs);
      return null;
    }
  }

  /**
   * Answers the person alone. A message of theirs is answered in its thread for all to see, since
   * Slack shows a private reply only in a thread that is open already.
   */
  async whisper(view: View): Promise<void> {
    if (this.origin.responseUrl !== null) return this.aside(view);
    await this.say(view).catch(() => this.aside(view));
  }

  /** Tells the person what nobody else should see, at the risk that they do not see it either. */
  async aside(view: View): Promise<void> {
    const { channelId, userId, responseUrl, threadTs } = this.origin;
    const messenger = this.#messenger;
    const inChannel = (): Promise<void> =>
      messenger.postEphemeral(channelId, userId, view, threadTs);
    const told =
      responseUrl === null
        ? inChannel()
        : messenger.respond(responseUrl, view, 'private', threadTs).catch(inChannel);
    await told.catch(() => messenger.post(userId, view));
  }

  /** Shares files in the thread of a message of this channel. */
  upload(ts: string, uploads: readonly Upload[]): Promise<Attempt<void>> {
    const { channelId: channel, threadTs = ts } = this.origin;
    return attempt(this.#messenger.upload({ channel, ts: threadTs }, uploads));
  }

  /** Shares a file under what `say` has posted, or tells the person why that cannot be done. */
  async attach(
    posted: Posted | null,
    what: 'full table' | 'write-up',
    file: Upload,
  ): Promise<void> {
    const shared = posted && (await this.upload(posted.ts, [file]));
    if (!shared?.ok) await this.whisper(notAttachedNotice(what, shared?.problem ?? null));
  }

  /** Tells the person if the work is slow. */
  async withProgress<T>(doing: Activity, work: Promise<T>): Promise<T> {
    const tell = (): void =>
      void this.aside(progressNotice(doing)).catch((err: unknown) =>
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
