import { setTimeout as delay } from 'node:timers/promises';
import { WebAPIPlatformError, WebAPIRateLimitedError } from '@slack/web-api';
import { ProblemError, messageOf } from '../model/problem.ts';
import { SECOND_MS } from '../model/units.ts';

const MAX_TRIES = 4;
const MAX_RETRY_AFTER_SECONDS = 30;

/** The answers after which Slack says that the call may have taken effect all the same. */
const UNCERTAIN = new Set([
  'internal_error',
  'fatal_error',
  'request_timeout',
  'service_unavailable',
]);

const INVITE = 'Invite the bot to the channel with `/invite @kubelet-check`.';
const NEXT_STEPS: Readonly<Record<string, string>> = {
  not_in_channel: INVITE,
  channel_not_found: INVITE,
  missing_scope: 'Reinstall the Slack app from its manifest.',
  invalid_auth: 'Copy the token again from the Slack app.',
  file_uploads_disabled: 'A workspace admin has blocked uploads.',
  file_uploads_except_images_disabled: 'A workspace admin allows only images.',
  ratelimited: 'Try again in a minute.',
};

/** Slack surely did not do it. */
export class SlackRefusal extends ProblemError {
  /** Slack's own error code. */
  readonly reason: string;

  constructor(reason: string) {
    const next = NEXT_STEPS[reason] ?? '`kubelet-check doctor` checks the Slack set-up.';
    super({ code: 'slack-refused', cause: `Slack refused with \`${reason}\`.`, next });
    this.reason = reason;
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
