import { WebAPIPlatformError } from '@slack/web-api';
import { ProblemError, messageOf } from '../../core/node/problem.ts';

/** Slack's answer, or the code of its refusal. Throws if no answer came. */
export async function ask<T extends object>(call: Promise<T>): Promise<T | string> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof WebAPIPlatformError) return error.data.error;
    let root = error;
    while (root instanceof Error && root.cause) root = root.cause;
    throw new ProblemError({
      code: 'slack-unreachable',
      cause: `Slack did not answer: ${messageOf(root) || messageOf(error)}.`,
      next: 'Check the way out to Slack: DNS, firewalls, HTTPS_PROXY and SLACK_API_URL.',
    });
  }
}
