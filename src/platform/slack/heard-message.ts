import * as z from 'zod';
import { DAY_MS, SECOND_MS } from '../../core/node/units.ts';
import type { Origin } from './conversation.ts';
import { type Enclosures, enclosuresOf } from './enclosures.ts';

/** A mention of the bot, or a DM to it. */
export interface HeardMessage extends Enclosures {
  readonly origin: Origin & { readonly threadTs: string };
  readonly ts: string;
  /** As Slack sent it, with its line breaks and code fences, cut at each mention of the bot. */
  readonly parts: readonly string[];
  readonly isEdit: boolean;
}

const Change = z.looseObject({
  subtype: z.literal('message_changed'),
  message: z.looseObject({ edited: z.looseObject({}) }),
});

/** The edit of a DM holds the message, whereas that of a mention is the message. */
function asEdited(event: unknown): unknown {
  const change = Change.safeParse(event).data;
  return change ? { ...change, subtype: undefined, ...change.message } : event;
}

const Envelope = z.object({
  team_id: z.string().optional(),
  is_ext_shared_channel: z.boolean().optional(),
  authorizations: z.array(z.object({ user_id: z.string().regex(/^\w+$/) })).default([]),
  event: z.preprocess(
    asEdited,
    z.looseObject({
      type: z.enum(['app_mention', 'message']),
      subtype: z.enum(['file_share', 'thread_broadcast']).optional(),
      // The bot hears its own DMs, and another bot is nobody to take orders from.
      bot_id: z.null().optional(),
      edited: z.object({ ts: z.string() }).nullish(),
      user: z.string(),
      user_team: z.string().optional(),
      user_profile: z.object({ name: z.string().optional() }).optional(),
      channel: z.string(),
      channel_type: z.string().optional(),
      ts: z.string(),
      thread_ts: z.string().optional(),
      text: z.string().default(''),
    }),
  ),
});

/** Null for an event that is not a person speaking to the bot. */
export function readMessage(body: unknown): HeardMessage | null {
  const envelope = Envelope.safeParse(body).data;
  if (!envelope) return null;
  const { event, authorizations, is_ext_shared_channel: isShared, team_id } = envelope;
  if (event.type === 'message' && event.channel_type !== 'im') return null;
  // After a day it is forgotten whether the message was obeyed already.
  const editedAfterMs = (Number(event.edited?.ts ?? event.ts) - Number(event.ts)) * SECOND_MS;
  if (Math.abs(editedAfterMs) >= DAY_MS) return null;
  const self = authorizations[0]?.user_id;
  const mention = new RegExp(`${self ? `<@${self}` : '^<@\\w+'}(?:\\|[^<>]*)?>`);
  return {
    origin: {
      userId: event.user,
      name: event.user_profile?.name,
      // In a shared channel the envelope's team is ours, whoever speaks.
      teamId: event.user_team ?? (isShared === false ? team_id : undefined),
      channelId: event.channel,
      responseUrl: null,
      source: null,
      threadTs: event.thread_ts ?? event.ts,
    },
    ts: event.ts,
    parts: event.text.split(mention),
    isEdit: !!event.edited,
    ...enclosuresOf(event),
  };
}
