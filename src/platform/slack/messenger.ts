import { isDeepStrictEqual } from 'node:util';
import type { AnyBlock } from '@slack/types';
import { WebAPIRateLimitedError } from '@slack/web-api';
import { truncate } from '../../core/node/units.ts';
import type { ChatMemory, Posted } from './chat-memory.ts';
import { flatBlocks } from './live-blocks.ts';
import { slackCall, SlackRefusal } from './slack-call.ts';
import { withCommandName } from './views/app-manifest.ts';
import type { Upload, View } from './views/blocks.ts';
import { plainBlocks } from './views/plain-blocks.ts';
import { SLACK_TIMEOUT_MS, type SlackWire } from './web-client.ts';

export interface PostOptions {
  readonly threadTs?: string;
  /** Shows a thread's reply in the channel too. */
  readonly broadcast?: boolean;
}

/** How a message sent to a response URL appears. */
export type ResponseType = 'public' | 'private' | 'replace';

interface Content {
  readonly text: string;
  readonly blocks: AnyBlock[];
}

const AS_WRITTEN = { mrkdwn: false, unfurl_links: false, unfurl_media: false } as const;
const BAD_BLOCKS = new Set([
  'invalid_blocks',
  'invalid_blocks_format',
  'msg_blocks_too_long',
  'block_mismatch',
]);

/** Everything that the bot sends to Slack. See `slackCall` for how it fails. */
export class Messenger {
  readonly #wire: SlackWire;
  readonly #chat: Pick<ChatMemory, 'noteSubject'> | undefined;

  /** `chat` is told what each thread is about. */
  constructor(wire: SlackWire, chat?: Pick<ChatMemory, 'noteSubject'>) {
    this.#wire = wire;
    this.#chat = chat;
  }

  /** A user id as the channel makes it a DM. */
  async post(channel: string, view: View, options: PostOptions = {}): Promise<Posted> {
    const { threadTs: thread_ts, broadcast } = options;
    const where = thread_ts && broadcast ? { thread_ts, reply_broadcast: true } : { thread_ts };
    const answer = await this.#send(view, (content) =>
      this.#wire.client.chat.postMessage({ channel, ...content, ...AS_WRITTEN, ...where }),
    );
    const posted = { channel: answer.channel ?? channel, ts: answer.ts ?? '' };
    const thread = { ...posted, ts: thread_ts ?? posted.ts };
    if (view.about) await this.#chat?.noteSubject(thread, view.about);
    return posted;
  }

  async update({ channel, ts }: Posted, view: View): Promise<void> {
    await this.#send(view, (content) =>
      this.#wire.client.chat.update({ channel, ts, ...content, parse: 'none' }),
    );
  }

  async postEphemeral(channel: string, user: string, view: View, threadTs?: string): Promise<void> {
    await this.#send(view, (content) =>
      this.#wire.client.chat.postEphemeral({ channel, user, ...content, thread_ts: threadTs }),
    );
  }

  /** Works where the bot is no member, five times in 30 minutes. */
  async respond(url: string, view: View, as: ResponseType, threadTs?: string): Promise<void> {
    const how = {
      replace_original: as === 'replace',
      response_type: as === 'private' ? 'ephemeral' : 'in_channel',
      thread_ts: threadTs,
    };
    await this.#send(view, async (content) => {
      const response = await this.#wire.fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ ...content, ...AS_WRITTEN, ...how }),
        signal: AbortSignal.timeout(SLACK_TIMEOUT_MS),
      });
      const body = await response.text();
      if (response.ok) return;
      if (response.status === 429) {
        throw new WebAPIRateLimitedError(Number(response.headers.get('retry-after')) || 1);
      }
      if (response.status >= 500) throw new Error(`HTTP ${response.status}`);
      throw new SlackRefusal(/[a-z]+(_[a-z]+)+/.exec(body)?.[0] ?? `HTTP ${response.status}`);
    });
  }

  /** Shares files in a message's thread. No block refers to them, so there is no race to lose. */
  async upload({ channel, ts }: Posted, uploads: readonly Upload[]): Promise<void> {
    const file_uploads = uploads.map(({ name, title, altText, bytes }) => ({
      file: Buffer.from(bytes),
      filename: name,
      title,
      alt_text: altText === null ? undefined : truncate(altText, 1000),
    }));
    // Shared in the thread: Slack can refuse a block that refers to a fresh upload, for an unknown time.
    await slackCall(() =>
      this.#wire.client.filesUploadV2({ channel_id: channel, thread_ts: ts, file_uploads }),
    );
  }

  #send<T>(view: View, call: (content: Content) => Promise<T>): Promise<T> {
    return send(withCommandName({ ...view, blocks: flatBlocks(view) }, this.#wire.command), call);
  }
}

/** What to try in turn where Slack rejects the blocks. The buttons are the last thing to go. */
const SIMPLIFICATIONS: readonly ((blocks: readonly AnyBlock[]) => AnyBlock[])[] = [
  (blocks) => blocks.filter(({ type }) => type !== 'data_visualization'),
  plainBlocks,
  (blocks) => blocks.filter(({ type }) => type !== 'actions'),
  () => [],
];

async function send<T>(view: View, call: (content: Content) => Promise<T>): Promise<T> {
  const { text, blocks } = view;
  try {
    return await slackCall(() => call({ text, blocks: [...blocks] }));
  } catch (error) {
    if (!(error instanceof SlackRefusal && BAD_BLOCKS.has(error.reason))) throw error;
    const simpler = SIMPLIFICATIONS.map((simplify) => simplify(blocks)).find(
      (candidate) => !isDeepStrictEqual(candidate, blocks),
    );
    if (!simpler) throw error;
    return send({ text, blocks: simpler }, call);
  }
}
