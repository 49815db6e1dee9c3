// What Slack shows of one subject, and the rules for when it is tried again.
import * as z from 'zod';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../core/node/units.ts';
import { isFromTheFuture } from '../../core/time/clock-jump.ts';
import { StoredProblem, TextOrNull } from '../store/common-schemas.ts';
import { listKind, recordKind } from '../store/kind.ts';
import type { Upload, View } from './views/blocks.ts';

const StoredMessage = z.object({
  kind: z.string(),
  /** What its kind's `render` is given. */
  subject: z.unknown(),
  /** Only a channel that is bound to all of these gets it. */
  clusters: z.array(z.string()),
  /** `final` is posted and will not change. `dropped` was withdrawn, or given up after a `failure`. */
  state: z.enum(['open', 'final', 'dropped']),
  sentAtMs: z.number(),
  /** `thread` is where replies go: `ts` itself, unless the message is a reply. */
  posted: z.object({ channel: z.string(), ts: z.string(), thread: z.string() }).nullable(),
  /** Replaces a message that the bot cannot edit, since it is not in that channel. */
  responseUrl: TextOrNull,
  responses: z.number(),
  /** The revision is a hash of the view, so subjects need no counters of their own. */
  shown: z.object({ revision: z.string(), atMs: z.number(), isProgress: z.boolean() }).nullable(),
  /** A replica is posting it. `noticedAtMs` is when another first saw that. */
  claim: z.object({ by: z.string(), noticedAtMs: z.number().nullable() }).nullable(),
  /** An earlier post may have arrived. */
  mayRepeat: z.boolean(),
  /** `refusals` are the tries that Slack refused for a reason that will not pass by itself. */
  failure: z
    .object({ problem: StoredProblem, atMs: z.number(), tries: z.number(), refusals: z.number() })
    .nullable(),
  /** Changes daily while the message is open, so that its record does not expire. */
  day: z.number(),
});

export type Message<Subject = unknown> = Omit<z.infer<typeof StoredMessage>, 'subject'> & {
  subject: Subject;
};

/** Each has a job of its own, so that no edit holds up a post, and nothing holds up an alarm. */
export const QUEUES = ['alarms', 'posts', 'edits'] as const;
export type Queue = (typeof QUEUES)[number];

export const MESSAGE_RECORDS = {
  messages: recordKind<Message>('message', StoredMessage, { ttlMs: 7 * DAY_MS }),
  /** The keys of the open messages, oldest first. */
  messageQueues: listKind<string>('message-queue', z.string()),
};

/** How a feature shows one kind of subject. */
export interface MessageKind<Subject> {
  readonly name: string;
  readonly subject: z.ZodType<Subject>;
  /** An alarm is never given up, and goes on to its next destination after any failure. */
  readonly isAlarm?: boolean;
  /** Rendering it measures clusters, so its tries are further apart. */
  readonly isCostly?: boolean;
  /** Null drops the message: what Slack shows stays, and nothing more is posted. */
  render(subject: Subject, message: Message<Subject>): Promise<Rendering<Subject> | null>;
}

export interface Rendering<Subject = unknown> {
  readonly view: View;
  /** Without this, the message is final. Edits from one `progress` to the next are spaced out. */
  readonly changes?: 'later' | 'progress';
  /** Where to post it, if it is not posted or can no longer be edited. The first that works gets it. */
  readonly to?: readonly Destination[];
  /** Shared in its thread, once the post is recorded. */
  readonly uploads?: readonly Upload[];
  /** Replaces the subject when it is posted, for a sender that must know what was said. */
  readonly said?: Subject;
}

export interface Destination {
  /** A user's id makes it a DM. */
  readonly channel: string;
  /** If it is locked or gone, the message goes to the channel. */
  readonly thread?: string | null;
  /** Shows a reply in the channel too. */
  readonly broadcast?: boolean;
}

/** What a sender says of a message. */
export type About = Pick<Message, 'kind' | 'subject' | 'clusters'>;

export function newMessage(about: About, nowMs: number): Message {
  return {
    ...about,
    state: 'open',
    sentAtMs: nowMs,
    posted: null,
    responseUrl: null,
    responses: 0,
    shown: null,
    claim: null,
    mayRepeat: false,
    failure: null,
    day: dayOf(nowMs),
  };
}

/** How long a claim must be seen to stand still before its holder counts as dead. */
export const TAKEOVER_MS = 2 * MINUTE_MS;

/** For a costly message, with the waits between them, about half an hour in which to invite the bot. */
export const MAX_REFUSALS = 6;

const BACKOFF = { firstMs: 5 * SECOND_MS, longestMs: MINUTE_MS };
const COSTLY_BACKOFF = { firstMs: MINUTE_MS, longestMs: 15 * MINUTE_MS };

/** Each wait is twice the one before. */
export function backoffMs({ isCostly }: { readonly isCostly?: boolean }, tries: number): number {
  const { firstMs, longestMs } = isCostly ? COSTLY_BACKOFF : BACKOFF;
  return Math.min(longestMs, firstMs * 2 ** (tries - 1));
}

/**
 * The message as a replica finds it now. A claim ages from when another replica first sees it, not
 * from when it was made: its holder may have posted, and be waiting for the store to come back.
 */
export function observed(message: Message, nowMs: number): Message {
  if (message.state !== 'open') return message;
  const { claim } = message;
  const kept = { ...message, day: dayOf(nowMs) };
  if (claim === null) return kept;
  if (claim.noticedAtMs === null || isFromTheFuture(claim.noticedAtMs, nowMs))
    return { ...kept, claim: { ...claim, noticedAtMs: nowMs } };
  return nowMs < claim.noticedAtMs + TAKEOVER_MS ? kept : { ...kept, claim: null, mayRepeat: true };
}

function dayOf(atMs: number): number {
  return Math.floor(atMs / DAY_MS);
}
