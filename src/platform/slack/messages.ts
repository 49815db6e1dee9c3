import { createHash, randomUUID } from 'node:crypto';
import { partition } from 'es-toolkit/array';
import pMap from 'p-map';
import { attempt, hasCode, ProblemError, problemOf } from '../../core/node/problem.ts';
import { DAY_MS, SECOND_MS } from '../../core/node/units.ts';
import { isWithin } from '../../core/time/clock-jump.ts';
import type { Access } from '../access/access.ts';
import type { Job, Jobs } from '../jobs/jobs.ts';
import { openTables, type TablesOf } from '../store/record-table.ts';
import type { Store } from '../store/store.ts';
import type { Clock } from '../system/clock.ts';
import type { Log } from '../system/log.ts';
import type { Posted } from './chat-memory.ts';
import { flatBlocks, isLive, LIVE_VIEW, liveViewKind } from './live-blocks.ts';
import {
  backoffMs,
  type Destination,
  MAX_REFUSALS,
  type Message,
  MESSAGE_RECORDS,
  type MessageKind,
  newMessage,
  observed,
  type Queue,
  QUEUES,
  type Rendering,
} from './message.ts';
import type { Messenger } from './messenger.ts';
import { isLastingRefusal, SlackRefusal, succeeds } from './slack-call.ts';
import { type View, withFootnote } from './views/blocks.ts';

const TICK_MS = 5 * SECOND_MS;
const AT_ONCE = 4;
/** Beyond so many, the oldest stay as they are. An old button still gets the right answer. */
const MAX_LIVE_VIEWS = 500;
/** Slack allows an app about 50 edits a minute. All progress together takes at most 30 of them. */
const PROGRESS_PAUSE = { leastMs: 5 * SECOND_MS, forEachMs: 2 * SECOND_MS };
/** A response URL works five times. One is kept for the outcome, and one for a reply to the click. */
const MAX_EARLY_RESPONSES = 3;

export const MAY_REPEAT = 'This may repeat an earlier message, whose delivery was never confirmed.';
const NO_MORE_PROGRESS =
  'The bot is not in this channel, so it can show no more progress. The outcome will come here, or by DM.';

/** The messages of one kind. */
export interface MessagesOf<Subject> {
  /**
   * Posts it once for its key, among all replicas. The first try is made at once, and a job makes
   * the others. Until it is posted, another call replaces its subject. Only the store makes it throw.
   */
  send(key: string, clusters: readonly string[], subject: Subject): Promise<Message<Subject>>;
  /** Keeps a message that Slack has already true to this subject, whatever it showed before. */
  follow(where: Followed, clusters: readonly string[], subject: Subject): Promise<void>;
  get(key: string): Promise<Message<Subject> | null>;
}

export interface Followed extends Posted {
  /** Of a click on the message. */
  readonly responseUrl?: string | null;
  /** What it shows now, if that is known. It saves an edit. */
  readonly view?: View;
}

export interface MessagesParts {
  readonly store: Store;
  readonly messenger: Pick<Messenger, 'post' | 'update' | 'respond' | 'upload'>;
  readonly access: Pick<Access, 'mayHear'>;
  readonly jobs: Pick<Jobs, 'nudge'>;
  readonly clock: Clock;
  readonly log: Log;
}

/** Renders the subject of each open message again, and posts or edits until Slack shows that. */
export class Messages {
  readonly jobs: readonly Job[] = QUEUES.map((queue) => ({
    name: `messages/${queue}`,
    everyMs: TICK_MS,
    run: (signal) => this.#work(queue, signal),
  }));
  readonly #parts: MessagesParts;
  readonly #tables: TablesOf<typeof MESSAGE_RECORDS>;
  readonly #kinds = new Map<string, MessageKind<unknown>>();

  constructor(parts: MessagesParts) {
    this.#parts = parts;
    this.#tables = openTables(parts.store, MESSAGE_RECORDS, parts.log);
    this.register(liveViewKind((name) => this.#kinds.get(name)));
  }

  register<Subject>(kind: MessageKind<Subject>): MessagesOf<Subject> {
    const { name } = kind;
    this.#kinds.set(name, kind);
    const typed = (message: Message): Message<Subject> => message as Message<Subject>;
    return {
      send: (key, clusters, subject) =>
        this.#send(`${name}/${key}`, { kind: name, subject, clusters: [...clusters] }).then(typed),
      follow: (where, clusters, subject) =>
        this.#follow(where, { kind: name, subject, clusters: [...clusters] }),
      get: async (key) => {
        const message = await this.#tables.messages.get(`${name}/${key}`);
        return message && kind.subject.safeParse(message.subject).success ? typed(message) : null;
      },
    };
  }

  async isFollowed({ channel, ts }: Posted): Promise<boolean> {
    return (await this.#tables.messages.get(`${channel}/${ts}`)) !== null;
  }

  /** Tells it that a subject has changed. The next tick would find that too. */
  refresh(): void {
    this.#parts.jobs.nudge('messages/edits');
  }

  /** Follows the live blocks of a view that has just been posted. It never fails. */
  async keepLive(posted: Posted, view: View): Promise<void> {
    const clusters = view.blocks.filter(isLive).map(({ cluster }) => cluster);
    if (clusters.length === 0) return;
    const subject = { text: view.text, blocks: view.blocks };
    await this.#follow({ ...posted, view }, { kind: LIVE_VIEW, subject, clusters }).catch(
      (err: unknown) => this.#parts.log.warn({ err }, 'A button may outlive its use'),
    );
  }

  async #send(key: string, about: About): Promise<Message> {
    const fresh = newMessage(about, this.#parts.clock.nowMs());
    const message = await this.#tables.messages.update(key, (known) => {
      const value = !known || isWithdrawn(known) ? fresh : withSubject(known, about);
      return { value, result: value };
    });
    if (message.state !== 'open') return message;
    await this.#enqueue(key, message);
    // Only the job edits and tries again, so that a message is not rendered twice at once.
    if (message.shown || message.failure) return message;
    return (await this.#reconcile(key, 0)) ?? message;
  }

  async #follow({ channel, ts, responseUrl, view }: Followed, about: About): Promise<void> {
    const key = `${channel}/${ts}`;
    const nowMs = this.#parts.clock.nowMs();
    const message = await this.#tables.messages.update(key, (known) => {
      const value = {
        ...newMessage(about, nowMs),
        posted: { channel, ts, thread: ts },
        responseUrl: responseUrl ?? known?.responseUrl ?? null,
        responses: responseUrl && responseUrl !== known?.responseUrl ? 0 : (known?.responses ?? 0),
        shown: view ? shownOf({ view }, nowMs) : null,
      };
      return { value, result: value };
    });
    await this.#enqueue(key, message);
    this.refresh();
  }

  #queueOf(message: Message | null): Queue | null {
    if (message?.state !== 'open') return null;
    if (message.posted) return 'edits';
    return this.#kinds.get(message.kind)?.isAlarm ? 'alarms' : 'posts';
  }

  async #enqueue(key: string, message: Message | null): Promise<void> {
    const queue = this.#queueOf(message);
    if (queue === null) return;
    await this.#tables.messageQueues.update(queue, (keys) => ({
      value: [...new Set([...(keys ?? []), key])],
      result: undefined,
    }));
  }

  async #dequeue(key: string, queue: Queue): Promise<void> {
    await this.#tables.messageQueues.update(queue, (keys) => ({
      value: keys?.filter((each) => each !== key) ?? null,
      result: undefined,
    }));
    // It belongs in another queue now, or has been followed anew since it was read.
    await this.#enqueue(key, await this.#tables.messages.get(key));
  }

  async #work(queue: Queue, signal: AbortSignal): Promise<void> {
    const keys = (await this.#tables.messageQueues.get(queue)) ?? [];
    const messages = await Promise.all(keys.map((key) => this.#tables.messages.get(key)));
    const inProgress = messages.filter((message) => message?.shown?.isProgress).length;
    const pauseMs = Math.max(PROGRESS_PAUSE.leastMs, inProgress * PROGRESS_PAUSE.forEachMs);
    const queued = keys.map((key, at) => ({ key, message: messages[at] ?? null }));
    // Anyone who looks at a node makes a live view, so these neither delay nor displace an outcome.
    const [views, others] = partition(queued, ({ message }) => message?.kind === LIVE_VIEW);
    const visit = async ({ key, message }: (typeof queued)[number]): Promise<void> => {
      if (signal.aborted) return;
      if (message && this.#queueOf(message) === queue && !this.#isWithItsSender(message))
        message = await this.#reconcile(key, pauseMs);
      if (this.#queueOf(message) !== queue) await this.#dequeue(key, queue);
    };
    await pMap([...others, ...views.slice(-MAX_LIVE_VIEWS)], visit, { concurrency: AT_ONCE });
    for (const { key, message } of views.slice(0, -MAX_LIVE_VIEWS)) {
      if (message) await this.#record(key, message, DROPPED);
      await this.#dequeue(key, queue);
    }
  }

  /** The sender makes the first try, and a second beside it would only render it twice. */
  #isWithItsSender({ kind, posted, failure, sentAtMs }: Message): boolean {
    const waitMs = backoffMs(this.#kinds.get(kind) ?? {}, 1);
    return !posted && !failure && isWithin(waitMs, sentAtMs, this.#parts.clock.nowMs());
  }

  async #reconcile(key: string, progressPauseMs: number): Promise<Message | null> {
    const { clock, log } = this.#parts;
    const seen = await this.#change(key, (message) => observed(message, clock.nowMs()));
    if (seen?.state !== 'open' || seen.claim) return seen;
    const kind = this.#kinds.get(seen.kind);
    if (!kind?.subject.safeParse(seen.subject).success) return this.#record(key, seen, DROPPED);
    const { failure } = seen;
    if (failure && isWithin(backoffMs(kind, failure.tries), failure.atMs, clock.nowMs()))
      return seen;
    try {
      const isUnbound = seen.posted && !this.#mayHear(seen.posted, seen);
      const rendering = isUnbound ? null : await kind.render(seen.subject, seen);
      if (!rendering) return await this.#record(key, seen, DROPPED);
      return await this.#show({ key, kind, seen, rendering }, progressPauseMs);
    } catch (error) {
      if (hasCode(error, 'store-unavailable')) throw error;
      log.error({ ...problemOf(error), message: key }, 'A message is held up');
      return this.#record(key, seen, this.#failed(kind, seen, error));
    }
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
    if (rendering.changes) await this.#enqueue(key, message);
    else await this.keepLive(posted, view);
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
    return this.#tables.messages.update(key, (message) => {
      const value = message && change(message);
      return { value, result: value };
    });
  }
}

type About = Pick<Message, 'kind' | 'subject' | 'clusters'>;
type Outcome = Partial<Message>;

/** One try at one message. */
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

/** It was never posted because there was nothing to say, so its key is still free. */
function isWithdrawn({ state, posted, failure }: Message): boolean {
  return state === 'dropped' && !posted && !failure;
}

function withSubject(message: Message, about: About): Message {
  const isUnsent = message.state === 'open' && !message.shown && !message.claim;
  return isUnsent ? { ...message, ...about } : message;
}

function shownOf({ view, changes }: Rendering, atMs: number): NonNullable<Message['shown']> {
  const content = JSON.stringify([view.text, flatBlocks(view)]);
  const revision = createHash('sha256').update(content).digest('base64url').slice(0, 16);
  return { revision, atMs, isProgress: changes === 'progress' };
}

function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
