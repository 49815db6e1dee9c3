import { partition } from 'es-toolkit/array';
import pMap from 'p-map';
import { SECOND_MS } from '../../core/node/units.ts';
import { isWithin } from '../../core/time/clock-jump.ts';
import type { Job, Jobs } from '../jobs/jobs.ts';
import { openTables, type TablesOf } from '../store/record-table.ts';
import type { Store } from '../store/store.ts';
import type { Posted } from './chat-memory.ts';
import { Delivery, type DeliveryParts, shownOf } from './delivery.ts';
import { isLive, LIVE_VIEW, liveViewKind } from './live-blocks.ts';
import {
  type About,
  backoffMs,
  type Message,
  MESSAGE_RECORDS,
  type MessageKind,
  newMessage,
  type Queue,
  QUEUES,
} from './message.ts';
import type { View } from './views/blocks.ts';

const TICK_MS = 5 * SECOND_MS;
const AT_ONCE = 4;
/** Beyond so many, the oldest stay as they are. An old button still gets the right answer. */
const MAX_LIVE_VIEWS = 500;
/** Slack allows an app about 50 edits a minute. All progress together takes at most 30 of them. */
const PROGRESS_PAUSE = { leastMs: 5 * SECOND_MS, forEachMs: 2 * SECOND_MS };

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

interface MessagesParts extends Pick<DeliveryParts, 'messenger' | 'access' | 'clock' | 'log'> {
  readonly store: Store;
  readonly jobs: Pick<Jobs, 'nudge'>;
}

/** Keeps the open messages in queues, and has each tried again until Slack shows its subject. */
export class Messages {
  readonly jobs: readonly Job[] = QUEUES.map((queue) => ({
    name: `messages/${queue}`,
    everyMs: TICK_MS,
    run: (signal) => this.#work(queue, signal),
  }));
  readonly #parts: MessagesParts;
  readonly #tables: TablesOf<typeof MESSAGE_RECORDS>;
  readonly #kinds = new Map<string, MessageKind<unknown>>();
  readonly #delivery: Delivery;

  constructor(parts: MessagesParts) {
    this.#parts = parts;
    this.#tables = openTables(parts.store, MESSAGE_RECORDS, parts.log);
    this.#delivery = new Delivery({
      ...parts,
      table: this.#tables.messages,
      kinds: this.#kinds,
      onPosted: (key, message, { posted, view, changes }) =>
        changes ? this.#enqueue(key, message) : this.keepLive(posted, view),
    });
    this.register(liveViewKind(this.#kinds));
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
    return (await this.#delivery.reconcile(key, 0)) ?? message;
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
        message = await this.#delivery.reconcile(key, pauseMs);
      if (this.#queueOf(message) !== queue) await this.#dequeue(key, queue);
    };
    await pMap([...others, ...views.slice(-MAX_LIVE_VIEWS)], visit, { concurrency: AT_ONCE });
    for (const { key, message } of views.slice(0, -MAX_LIVE_VIEWS)) {
      if (message) await this.#delivery.drop(key, message);
      await this.#dequeue(key, queue);
    }
  }

  /** The sender makes the first try, and a second beside it would only render it twice. */
  #isWithItsSender({ kind, posted, failure, sentAtMs }: Message): boolean {
    const waitMs = backoffMs(this.#kinds.get(kind) ?? {}, 1);
    return !posted && !failure && isWithin(waitMs, sentAtMs, this.#parts.clock.nowMs());
  }
}

/** It was never posted because there was nothing to say, so its key is still free. */
function isWithdrawn({ state, posted, failure }: Message): boolean {
  return state === 'dropped' && !posted && !failure;
}

function withSubject(message: Message, about: About): Message {
  const isUnsent = message.state === 'open' && !message.shown && !message.claim;
  return isUnsent ? { ...message, ...about } : message;
}
