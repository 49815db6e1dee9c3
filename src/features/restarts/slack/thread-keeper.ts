import type { View } from '../../../platform/slack/views/blocks.ts';
import type { ChatMemory } from '../../../platform/slack/chat-memory.ts';
import type { Log } from '../../../platform/system/log-port.ts';
import type { ButtonPosts } from '../button-posts.ts';
import { ButtonKeeper } from './button-keeper.ts';
import type { PostOptions, Posted } from '../../../platform/slack/messenger.ts';
import type { SlackWire } from '../../../platform/slack/web-client.ts';

/** A messenger that also remembers what each thread is about. */
export class ThreadKeeper extends ButtonKeeper {
  readonly #chat: ChatMemory;

  constructor(wire: SlackWire, posts: ButtonPosts, chat: ChatMemory, log: Log) {
    super(wire, posts, log);
    this.#chat = chat;
  }

  override async post(channel: string, message: View, options?: PostOptions): Promise<Posted> {
    const posted = await super.post(channel, message, options);
    const thread = { channel: posted.channel, ts: options?.threadTs ?? posted.ts };
    if (message.about) await this.#chat.noteSubject(thread, message.about);
    return posted;
  }
}
