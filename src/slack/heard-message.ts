import { z } from 'zod';
import type { Origin } from './conversation.ts';

/** A mention of the bot, or a DM to it. */
export interface HeardMessage {
  readonly origin: Origin & { readonly threadTs: string };
  readonly ts: string;
  /** As Slack sent it, with its line breaks and code fences, but without the bot's name. */
  readonly text: string;
  /** What was dropped with it. */
  readonly files: readonly { readonly id: string; readonly mimetype?: string | undefined }[];
}

const Envelope = z.object({
  team_id: z.string().optional(),
  is_ext_shared_channel: z.boolean().optional(),
  authorizations: z.array(z.object({ user_id: z.string() })).default([]),
  event: z.object({
    type: z.enum(['app_mention', 'message']),
    subtype: z.enum(['file_share', 'thread_broadcast']).optional(),
    // The bot hears its own DMs, and another bot is nobody to take orders from.
    bot_id: z.null().optional(),
    // Correcting an old message must not run its command again.
    edited: z.null().optional(),
    user: z.string(),
    user_team: z.string().optional(),
    user_profile: z.object({ name: z.string().optional() }).optional(),
    channel: z.string(),
    channel_type: z.string().optional(),
    ts: z.string(),
    thread_ts: z.string().optional(),
    text: z.string().default(''),
    files: z.array(z.object({ id: z.string(), mimetype: z.string().optional() })).default([]),
  }),
});

const GREETING = /^\s*(?:(?:hey|hi|hello|please|pls)\b[\s,!]+)*[\s,:]*/i;
const COPIED_IN = /\s(?:cc|fyi):?(?:\s+<[@!][^>]*>)+\s*$/i;

/** Null for an event that is not a person speaking to the bot. */
export function readMessage(body: unknown): HeardMessage | null {
  const envelope = Envelope.safeParse(body).data;
  if (!envelope) return null;
  const { event, authorizations, is_ext_shared_channel: isShared, team_id } = envelope;
  if (event.type === 'message' && event.channel_type !== 'im') return null;
  const self = authorizations[0]?.user_id;
  const text = event.text.replaceAll(/<@(\w+)(?:\|[^<>]*)?>/g, (mention, id, at) =>
    (self === undefined ? at === 0 : id === self) ? ' ' : mention,
  );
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
    text: text.replace(GREETING, '').replace(COPIED_IN, '').trim(),
    files: event.files,
  };
}
