import { SECOND_MS } from '../../../core/node/units.ts';
import type { Job } from '../../../platform/jobs/jobs.ts';
import { ChatMemory } from '../../../platform/slack/chat-memory.ts';
import { Messenger, type Posted, type PostOptions } from '../../../platform/slack/messenger.ts';
import { succeeds } from '../../../platform/slack/slack-call.ts';
import type { View } from '../../../platform/slack/views/blocks.ts';
import type { SlackWire } from '../../../platform/slack/web-client.ts';
import type { Clock } from '../../../platform/system/clock-port.ts';
import type { Log } from '../../../platform/system/log-port.ts';
import type { ButtonPosts } from '../button-posts.ts';
import type { ButtonPost } from '../records/restart-extras.ts';
import { BUTTONS_JOB } from '../restart-jobs.ts';
import type { RestartRequest, Rollout } from '../rules/restart-request.ts';
import { type RestartButton, restartButtonsOf, withoutButtons } from '../views/dead-buttons.ts';

/** A messenger that remembers the restart buttons it has shown, and takes out the dead ones. */
export class ButtonKeeper extends Messenger {
  readonly #posts: ButtonPosts;
  readonly #log: Log;

  constructor(wire: SlackWire, posts: ButtonPosts, chat: ChatMemory, log: Log) {
    super(wire, chat);
    this.#posts = posts;
    this.#log = log;
  }

  override async post(channel: string, message: View, options?: PostOptions): Promise<Posted> {
    const posted = await super.post(channel, message, options);
    if (restartButtonsOf(message).length > 0) await this.#note(posted, message);
    return posted;
  }

  override async update(posted: Posted, message: View): Promise<void> {
    await super.update(posted, message);
    await this.#note(posted, message);
  }

  /** `behindButton` says what a button's id stands for now. */
  job(behindButton: BehindButton, clock: Clock): Job {
    return {
      name: BUTTONS_JOB,
      everyMs: 15 * SECOND_MS,
      run: async () => {
        for (const post of await this.#posts.list()) {
          const items = await Promise.all(post.values.map(behindButton));
          if (items.every((item) => isOpen(item, clock))) continue;
          await this.#tidy(post, items, clock).catch((err: unknown) =>
            this.#log.warn({ err }, 'a dead button will be taken out later'),
          );
        }
      },
    };
  }

  async #tidy(post: ButtonPost, items: readonly Item[], clock: Clock): Promise<void> {
    const content = await this.#posts.contentOf(post);
    if (content === null) return this.#posts.forget(post);
    const before = JSON.parse(content) as View;
    const buttons = restartButtonsOf(before);
    const itemOf = ({ id }: RestartButton): Item => items[post.values.indexOf(id)] ?? null;
    if (buttons.some((button) => !button.isShared && isFollowed(post, itemOf(button)))) {
      return this.#posts.forget(post);
    }
    const after = buttons
      .filter((button) => isDead(button, itemOf(button), clock))
      .reduce((view, button) => withoutButtons(view, button.id, itemOf(button)), before);
    if (after !== before && !(await succeeds(this.update(post, after))))
      await this.#posts.forget(post);
  }

  /** The message has gone out, so a store that fails now must not make it look unsent. */
  async #note({ channel, ts }: Posted, message: View): Promise<void> {
    const values = restartButtonsOf(message).map(({ id }) => id);
    const noted =
      values.length > 0
        ? this.#posts.remember({ channel, ts, values }, JSON.stringify(message))
        : this.#posts.forget({ channel, ts });
    await noted.catch((err: unknown) => this.#log.warn({ err }, 'a button may outlive its use'));
  }
}

type Item = RestartRequest | Rollout | null;
type BehindButton = (id: string) => Promise<Item>;

function isOpen(item: Item, clock: Clock): boolean {
  return item?.state.kind === 'pending' && clock.nowMs() < item.expiresAtMs;
}

function isDead({ approves }: RestartButton, item: Item, clock: Clock): boolean {
  return !isOpen(item, clock) && (approves || item?.state.kind !== 'queued');
}

/** `RestartMessages` rewrites such a message whole, and two writers would race. */
function isFollowed(post: ButtonPost, item: Item): boolean {
  if (!item) return false;
  const isOwn = item.places.some(({ ts, isSummary }) => ts === post.ts && !isSummary);
  return isOwn || item.approvals.length > 0;
}
