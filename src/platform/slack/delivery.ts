import { createHash, randomUUID } from 'node:crypto';
import { attempt, hasCode, ProblemError, problemOf } from '../../core/node/problem.ts';
import { DAY_MS, SECOND_MS } from '../../core/node/units.ts';
import { isWithin } from '../../core/time/clock-jump.ts';
import type { Access } from '../access/access.ts';
import type { Table } from '../store/table.ts';
import type { Clock } from '../system/clock.ts';
import type { Log } from '../system/log.ts';
import type { Posted } from './chat-memory.ts';
import { flatBlocks } from './live-blocks.ts';
import {
  backoffMs,
  type Destination,
  MAX_REFUSALS,
  type Message,
  type MessageKind,
  observed,
  type Rendering,
} from './message.ts';
import type { Messenger } from './messenger.ts';
import { isLastingRefusal, SlackRefusal, succeeds } from './slack-call.ts';
import { type View, withFootnote } from './views/blocks.ts';

/** A response URL works five times. One is kept for the outcome, and one for a reply to the click. */
const MAX_EARLY_RESPONSES = 3;

export const MAY_REPEAT = 'This may repeat an earlier message, whose delivery was never confirmed.';
const NO_MORE_PROGRESS =
  'The bot is not in this channel, so it can show no more progress. The outcome will come here, or by DM.';

export interface DeliveryParts {
  readonly table: Table<Message>;
  readonly kinds: ReadonlyMap<string, MessageKind<unknown>>;
  readonly messenger: Pick<Messenger, 'post' | 'update' | 'respond' | 'upload'>;
  readonly access: Pick<Access, 'mayHear'>;
  /** Called once a post is recorded, so that what may still change in it is followed. */
  readonly onPosted: (key: string, message: Message | null, post: Post) => Promise<void>;
  readonly clock: Clock;
  readonly log: Log;
}

type Post = Pick<Rendering, 'view' | 'changes'> & { readonly posted: Posted };

/** One try at one message: renders its subject, edits or posts, and records how that went. */
export class Delivery {
  readonly #parts: DeliveryParts;

  constructor(parts: DeliveryParts) {
    this.#parts = parts;
  }

  async reconcile(key: string, progressPauseMs: number): Promise<Message | null> {
    const { clock, log } = this.#parts;
    const seen = await this.#change(key, (message) => observed(message, clock.nowMs()));
    if (seen?.state !== 'open' || seen.claim) return seen;
    const kind = this.#parts.kinds.get(seen.kind);
    if (!kind?.subject.safeParse(seen.subject).success) return this.drop(key, seen);
    const { failure } = seen;
    if (failure && isWithin(backoffMs(kind, failure.tries), failure.atMs, clock.nowMs()))
      return seen;
    try {
      const isUnbound = seen.posted && !this.#mayHear(seen.posted, seen);
      const rendering = isUnbound ? null : await kind.render(seen.subject, seen);
      if (!rendering) return await this.drop(key, seen);
      return await this.#show({ key, kind, seen, rendering }, progressPauseMs);
    } catch (error) {
      if (hasCode(error, 'store-unavailable')) throw error;
      log.error({ ...problemOf(error), message: key }, 'A message is held up');
      return this.#record(key, seen, this.#failed(kind, seen, error));
    }
  }

  /** What Slack shows of it stays, and nothing more is posted. */
  drop(key: string, seen: Message): Promise<Message | null> {
    return this.#record(key, seen, DROPPED);
  }

  async #show(turn: Turn, progressPauseMs: number): Promise<Message | null> {
    const { key, seen, rendering } = turn;
    const shown = shownOf(rendering, this.#parts.clock.nowMs());
    const done = { shown, failure: null, state: rendering.changes ? 'open' : 'final' } as const;
    if (seen.shown?.revision === shown.revision)
      return rendering.changes ? seen : this.#record(key, seen, done);
    const isTooSoon =
      shown.isProgress &&
      seen.shown?.isProgress &&
      isWithin(progressPauseMs, seen.shown.atMs, shown.atMs);
    if (isTooSoon) return seen;
    if (await this.#edit(turn)) return this.#record(key, seen, done);
    const to = rendering.to?.filter((each) => this.#mayHear(each, seen)) ?? [];
    if (to.length > 0 || turn.kind.isAlarm) return this.#post(turn, to, done);
    // It has nowhere to go. A later revision may have.
    return this.#record(key, seen, rendering.changes ? done : DROPPED);
  }

  /** False if the message is not posted, or is out of the bot's reach for good. */
  async #edit({ key, seen, rendering: { view, changes } }: Turn): Promise<boolean> {
    const { messenger } = this.#parts;
    const { posted, responseUrl, responses } = seen;
    if (posted && (await succeeds(messenger.update(posted, view)))) return true;
    if (responseUrl === null || (changes && responses >= MAX_EARLY_RESPONSES)) return false;
    const isLast = changes && responses === MAX_EARLY_RESPONSES - 1;
    const shown = isLast ? withFootnote(view, NO_MORE_PROGRESS) : view;
    const isReplaced = await succeeds(messenger.respond(responseUrl, shown, 'replace'));
    await this.#change(key, (message) => ({ ...message, responses: message.responses + 1 }));
    return isReplaced;
  }

  /**
   * Claims, posts and records. After a crash between the last two nobody can know whether Slack has
   * it, so it is posted again and says that it may repeat: a lost alert is worse than a doubled one.
   */
  async #post(turn: Turn, to: readonly Destination[], done: Outcome): Promise<Message | null> {
    const { key, kind, seen, rendering } = turn;
    const { messenger, log } = this.#parts;
    const claim = { by: randomUUID(), noticedAtMs: null };
    const claimed = await this.#change(key, (message) =>
      isSame({ ...message, responses: 0 }, { ...seen, responses: 0 })
        ? { ...message, claim }
        : message,
    );
    if (claimed?.claim?.by !== claim.by) return claimed;
    const view = seen.mayRepeat ? withFootnote(rendering.view, MAY_REPEAT) : rendering.view;
    let posted: NonNullable<Message['posted']>;
    try {
      posted = await this.#postToFirst(to, view, kind.isAlarm);
    } catch (error) {
      log.error({ ...problemOf(error), message: key }, 'A message is held up');
      const mayRepeat = seen.mayRepeat || hasCode(error, 'slack-unreachable');
      const failed = this.#failed(kind, seen, error);
      return this.#recordSurely(key, seen, { ...failed, claim: null, mayRepeat });
    }
    const subject = rendering.said ?? seen.subject;
    const outcome = { ...done, subject, posted, responseUrl: null, claim: null, mayRepeat: false };
    const message = await this.#recordSurely(key, seen, outcome);
    await this.#parts.onPosted(key, message, { posted, view, changes: rendering.changes });
    if (rendering.uploads?.length) {
      const shared = await attempt(messenger.upload(posted, rendering.uploads));
      if (!shared.ok) log.warn({ ...shared.problem, message: key }, 'A file was not shared');
    }
    return message;
  }

  async #postToFirst(
    to: readonly Destination[],
    view: View,
    isAlarm = false,
  ): Promise<NonNullable<Message['posted']>> {
    const [first, ...rest] = to;
    if (!first) throw new ProblemError(NOWHERE);
    const { channel, thread, broadcast } = first;
    try {
      const options = { threadTs: thread ?? undefined, broadcast };
      const posted = await this.#parts.messenger.post(channel, view, options);
      return { ...posted, thread: thread ?? posted.ts };
    } catch (error) {
      if (thread && error instanceof SlackRefusal && error.isThreadClosed)
        return this.#postToFirst([{ channel }, ...rest], view, isAlarm);
      if (rest.length === 0 || !(isAlarm || isLastingRefusal(error))) throw error;
      return this.#postToFirst(rest, view, isAlarm);
    }
  }

  #mayHear({ channel }: Destination, { clusters }: Message): boolean {
    return clusters.every((cluster) => this.#parts.access.mayHear(channel, cluster));
  }

  #failed({ isAlarm }: MessageKind<unknown>, { failure }: Message, error: unknown): Outcome {
    const refusals = (failure?.refusals ?? 0) + Number(isLastingRefusal(error));
    const tries = (failure?.tries ?? 0) + 1;
    return {
      state: refusals < MAX_REFUSALS || isAlarm ? 'open' : 'dropped',
      failure: { problem: problemOf(error), atMs: this.#parts.clock.nowMs(), tries, refusals },
    };
  }

  /** A message that has got another subject since it was seen must still show that one. */
  #record(key: string, seen: Message, outcome: Outcome): Promise<Message | null> {
    return this.#change(key, (message) => {
      const isAboutSame = isSame([message.kind, message.subject], [seen.kind, seen.subject]);
      // A try that was slower than another replica's must not undo that one's post.
      const isClaimed = message.claim !== null && !('claim' in outcome);
      if (!outcome.shown && (isClaimed || !isSame(message.shown, seen.shown))) return message;
      const { subject, state } = message;
      return { ...message, ...outcome, ...(!isAboutSame && { subject, state }) };
    });
  }

  /**
   * An outage of the store after a post would look like a crash. So this keeps trying in the
   * background, for a day, without keeping the process alive.
   */
  async #recordSurely(
    key: string,
    seen: Message,
    outcome: Outcome,
    triesLeft = DAY_MS / SECOND_MS,
  ): Promise<Message | null> {
    try {
      return await this.#record(key, seen, outcome);
    } catch {
      const again = (): void => void this.#recordSurely(key, seen, outcome, triesLeft - 1);
      if (triesLeft > 0) setTimeout(again, SECOND_MS).unref();
      return { ...seen, ...outcome };
    }
  }

  #change(key: string, change: (message: Message) => Message): Promise<Message | null> {
    return this.#parts.table.update(key, (message) => {
      const value = message && change(message);
      return { value, result: value };
    });
  }
}

type Outcome = Partial<Message>;

interface Turn {
  readonly key: string;
  readonly kind: MessageKind<unknown>;
  readonly seen: Message;
  readonly rendering: Rendering;
}

const DROPPED: Outcome = { state: 'dropped', failure: null };

const NOWHERE = {
  code: 'alarm-undelivered',
  cause: 'An alarm has no channel and no person to go to.',
  next: 'The bot keeps trying. Check `ALERT_CHANNEL` with `kubelet-check doctor`.',
};

export function shownOf({ view, changes }: Rendering, atMs: number): NonNullable<Message['shown']> {
  const content = JSON.stringify([view.text, flatBlocks(view)]);
  const revision = createHash('sha256').update(content).digest('base64url').slice(0, 16);
  return { revision, atMs, isProgress: changes === 'progress' };
}

function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
