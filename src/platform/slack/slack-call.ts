import { setTimeout as delay } from 'node:timers/promises';
import { WebAPIPlatformError, WebAPIRateLimitedError } from '@slack/web-api';
import { ProblemError, messageOf } from '../../core/node/problem.ts';
import { SECOND_MS } from '../../core/node/units.ts';

const MAX_TRIES = 4;
const MAX_RETRY_AFTER_SECONDS = 30;

/** The answers after which Slack says that the call may have taken effect all the same. */
const UNCERTAIN = new Set([
  'internal_error',
  'fatal_error',
  'request_timeout',
  'service_unavailable',
]);

/** The thread takes no replies, though its channel may take a new message. */
const THREAD_CLOSED = new Set([
  'restricted_action_thread_locked',
  'restricted_action_non_threadable_channel',
  'cannot_reply_to_message',
  'thread_not_found',
]);

/**
 * The refusals that stand until a person changes something. Slack adds codes without notice, and a
 * needless retry costs less than a lost message, so every other code counts as temporary.
 */
const LASTING = new Set(
  [
    [...THREAD_CLOSED],
    // The channel or the person
    ['channel_not_found', 'not_in_channel', 'is_archived', 'is_inactive', 'cannot_dm_bot'],
    ['user_not_found', 'user_not_in_channel', 'user_disabled', 'messages_tab_disabled'],
    // The workspace's rules
    ['restricted_action', 'restricted_action_read_only_channel', 'ekm_access_denied'],
    ['restricted_action_thread_only_channel', 'no_permission', 'access_denied'],
    ['file_uploads_disabled', 'file_uploads_except_images_disabled', 'team_access_not_granted'],
    // The token
    ['invalid_auth', 'not_authed', 'account_inactive', 'token_revoked', 'token_expired'],
    ['missing_scope', 'not_allowed_token_type'],
    // The message
    ['message_not_found', 'cant_update_message', 'edit_window_closed', 'invalid_arguments'],
    ['invalid_blocks', 'invalid_blocks_format', 'msg_blocks_too_long', 'msg_too_long', 'no_text'],
    // A response URL
    ['expired_url', 'used_url', 'invalid_token', 'invalid_payload', 'no_service'],
    ['channel_is_archived', 'action_prohibited', 'HTTP 400', 'HTTP 403', 'HTTP 404', 'HTTP 410'],
  ].flat(),
);

const INVITE = 'Invite the bot to the channel with `/invite @kubelet-check`.';
const NEXT_STEPS: Readonly<Record<string, string>> = {
  not_in_channel: INVITE,
  channel_not_found: INVITE,
  missing_scope: 'Reinstall the Slack app from its manifest.',
  invalid_auth: 'Copy the token again from the Slack app.',
  file_uploads_disabled: 'A workspace admin has blocked uploads.',
  file_uploads_except_images_disabled: 'A workspace admin allows only images.',
  is_archived: 'Unarchive the channel, or choose another.',
  ratelimited: 'Try again in a minute.',
  rate_limited: 'Try again in a minute.',
};

/** Slack surely did not do it. */
export class SlackRefusal extends ProblemError {
  /** Slack's own error code. */
  readonly reason: string;
  /** The same call may well succeed later, as after `rate_limited`. */
  readonly isTemporary: boolean;
  /** Only the thread is closed, so the message can go to the channel instead. */
  readonly isThreadClosed: boolean;

  constructor(reason: string) {
    const next = NEXT_STEPS[reason] ?? '`kubelet-check doctor` checks the Slack set-up.';
    super({ code: 'slack-refused', cause: `Slack refused with \`${reason}\`.`, next });
    this.reason = reason;
    this.isTemporary = !LASTING.has(reason);
    this.isThreadClosed = THREAD_CLOSED.has(reason);
  }
}

/** Waits out 429s. Throws a `SlackRefusal`, or `slack-unreachable` when the outcome is unknown. */
export async function slackCall<T>(call: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof WebAPIRateLimitedError)) throw translate(error);
      if (tries === MAX_TRIES || error.retryAfter > MAX_RETRY_AFTER_SECONDS) {
        throw new SlackRefusal('ratelimited');
      }
      await delay(error.retryAfter * SECOND_MS);
    }
  }
}

function translate(error: unknown): ProblemError {
  if (error instanceof ProblemError) return error;
  if (error instanceof WebAPIPlatformError && !UNCERTAIN.has(error.data.error)) {
    return new SlackRefusal(error.data.error);
  }
  return new ProblemError({
    code: 'slack-unreachable',
    cause: `Slack could not be reached: ${messageOf(error)}.`,
    next: 'Check the network, SLACK_API_URL and any outbound proxy.',
  });
}

/** Whether Slack refused for a reason that stands until a person changes something. */
export function isLastingRefusal(error: unknown): boolean {
  return error instanceof SlackRefusal && !error.isTemporary;
}

/** False when Slack said no for good. A failure that may pass is thrown, to be tried again. */
export async function succeeds(call: Promise<unknown>): Promise<boolean> {
  try {
    await call;
    return true;
  } catch (error) {
    if (isLastingRefusal(error)) return false;
    throw error;
  }
}
