import { randomBytes } from 'node:crypto';
import type { Cluster } from '../cluster/cluster.ts';
import type { Log } from '../log.ts';
import { ProblemError, problemOf } from '../problem.ts';
import type { Approvers } from './approvers.ts';
import type { Conversation, Posted } from './conversation.ts';
import type { Messenger } from './messenger.ts';
import { SlackRefusal } from './slack-call.ts';
import { type Message, footnote, notice } from './views/blocks.ts';

const SLOW_MS = 1500;
const NOT_A_MEMBER = new Set(['not_in_channel', 'channel_not_found']);
const INVITE_HINT = footnote(
  'The bot is not in this conversation. In a channel, /invite @kubelet-check adds pictures, files and lasting updates.',
);

export interface Origin {
  readonly userId: string;
  readonly channelId: string;
  readonly responseUrl: string;
  /** The message that was clicked, and the top of its thread. Null for a command. */
  readonly source: { readonly ts: string; readonly threadTs: string } | null;
}

export interface ExchangeParts {
  readonly messenger: Messenger;
  readonly approvers: Approvers;
  readonly clustersOf: (channelId: string) => readonly Cluster[];
  readonly log: Log;
}

/** A conversation with real Slack. Every way of answering has a second one behind it. */
export class Exchange implements Conversation {
  readonly origin: Origin;
  readonly userId: string;
  readonly channelId: string;
  readonly log: Log;
  readonly #parts: ExchangeParts;

  constructor(origin: Origin, parts: ExchangeParts) {
    this.origin = origin;
    this.userId = origin.userId;
    this.channelId = origin.channelId;
    const requestId = randomBytes(6).toString('hex');
    this.log = parts.log.child({ requestId, user: origin.userId, channel: origin.channelId });
    this.#parts = parts;
  }

  get clusters(): readonly Cluster[] {
    const clusters = this.#parts.clustersOf(this.channelId);
    if (clusters.length > 0) return clusters;
    throw new ProblemError({
      code: 'channel-unbound',
      cause: 'This channel is bound to no cluster.',
      next: 'Ask in a channel that is, or have this one added under `channels` in `CONFIG_FILE`.',
    });
  }

  async say(message: Message, threadTs?: string): Promise<Posted | null> {
    const { messenger } = this.#parts;
    try {
      return await messenger.post(this.channelId, message, { threadTs });
    } catch (error) {
      this.log.info({ problem: problemOf(error) }, 'answering through the response URL');
      const uninvited = error instanceof SlackRefusal && NOT_A_MEMBER.has(error.reason);
      const blocks = [...message.blocks, ...(uninvited && INVITE_HINT ? [INVITE_HINT] : [])];
      await messenger.respond(this.origin.responseUrl, { ...message, blocks }, 'public', threadTs);
      return null;
    }
  }

  async whisper(message: Message): Promise<void> {
    const { messenger } = this.#parts;
    await messenger
      .respond(this.origin.responseUrl, message, 'private')
      .catch(() => messenger.whisper(this.channelId, this.userId, message))
      .catch(() => messenger.post(this.userId, message));
  }

  async withProgress<T>(doing: string, work: Promise<T>): Promise<T> {
    const tell = (): void =>
      void this.whisper(notice(`⏳ ${doing} takes a moment. The answer will follow.`)).catch(
        (err: unknown) => this.log.warn({ err }, 'progress was not shown'),
      );
    const timer = setTimeout(tell, SLOW_MS);
    try {
      return await work;
    } finally {
      clearTimeout(timer);
    }
  }

  async requireApprover(clusters: readonly Cluster[]): Promise<void> {
    for (const cluster of clusters) {
      const refusal = await this.#parts.approvers.refusal(this.userId, cluster);
      if (refusal) throw new ProblemError(refusal);
    }
  }
}
