import { z } from 'zod';
import { SEVERITIES } from '../../../core/node/diagnosis.ts';
import { deliveryKind } from '../../../platform/slack/delivery.ts';
import { NumberOrNull, TextOrNull, UNCHANGED } from '../../../platform/store/common-schemas.ts';
import { type RecordKind, wholeItems } from '../../../platform/store/kind.ts';
import { type Answer, type Inbox, KEPT_MS } from '../rules/webhook-inbox.ts';

const StoredClue = z.union([
  z.object({ kind: z.literal('node'), name: z.string() }),
  z.object({
    kind: z.literal('pod'),
    namespace: TextOrNull,
    name: z.string(),
    isSubject: z.boolean(),
  }),
]);

const StoredAlert = z.object({
  id: z.string(),
  name: z.string(),
  summary: TextOrNull,
  startsAtMs: NumberOrNull,
  isResolved: z.boolean(),
  endsAtMs: NumberOrNull,
  cluster: z.object({ label: TextOrNull, fallback: TextOrNull }),
  clues: z.array(StoredClue),
  receivedAtMs: z.number(),
  seenAtMs: z.number(),
  place: z.object({ cluster: z.string(), node: z.string(), isCertain: z.boolean() }).nullable(),
  postId: TextOrNull,
  endPostId: TextOrNull,
});

const StoredAnswer = z.object({ thread: z.string(), notified: z.enum(SEVERITIES).nullable() });

const StoredPost = z.object({
  id: z.string(),
  kind: z.enum(['node', 'storm', 'resolved']),
  cluster: z.string(),
  plannedAtMs: z.number(),
  joins: TextOrNull,
  posted: StoredAnswer.extend({ channel: z.string() }).nullable(),
});

const StoredInbox = z.object({ alerts: z.array(StoredAlert), posts: z.array(StoredPost) });

export const WEBHOOK_INBOX: RecordKind<Inbox, z.infer<typeof StoredInbox>> = {
  name: 'webhook-inbox',
  schema: StoredInbox,
  ttlMs: KEPT_MS,
  ...UNCHANGED,
  replacement(damaged) {
    const { alerts, posts } = (damaged ?? {}) as Partial<Record<keyof Inbox, unknown>>;
    return {
      alerts: wholeItems(StoredAlert)(alerts) ?? [],
      posts: wholeItems(StoredPost)(posts) ?? [],
    };
  },
};

export const WEBHOOK_POST = deliveryKind<Answer, Answer>('webhook-post', {
  schema: StoredAnswer,
  ...UNCHANGED,
});
