import { createHmac } from 'node:crypto';
import type { SlackStandIn } from '../../src/demo/slack/stand-in.ts';
import type { Fields } from '../../src/demo/slack/workspace.ts';

const SECRET = '8f742231b10e8888abcd99ffeedd85a5';

/** The settings of a bot in HTTP mode. Call `deliverTo` once it listens. */
export const httpEnv = ({ env }: SlackStandIn) => ({
  ...env,
  SLACK_APP_TOKEN: undefined,
  SLACK_SIGNING_SECRET: SECRET,
});

/** From now on the stand-in sends signed requests there, in place of using a socket. */
export function deliverTo(slack: SlackStandIn, url: string, signingSecret = SECRET) {
  slack.parts.sockets.deliver = (kind, fields, signal) =>
    postSigned({ url, signingSecret }, requestBody(kind, fields), signal);
}

/** Events come as JSON, commands as a form, and clicks as JSON inside a form. */
function requestBody(kind: string, fields: Fields): { type: string; body: string } {
  if (kind === 'events_api') return { type: 'application/json', body: JSON.stringify(fields) };
  const form = kind === 'interactive' ? { payload: JSON.stringify(fields) } : fields;
  const body = new URLSearchParams(form as Record<string, string>).toString();
  return { type: 'application/x-www-form-urlencoded', body };
}

/** Delivers a payload as Slack does in HTTP mode, and resolves with what the ack carries. */
async function postSigned(
  { url, signingSecret }: { url: string; signingSecret: string },
  { type, body }: { readonly type: string; readonly body: string },
  signal: AbortSignal,
): Promise<Fields> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const digest = createHmac('sha256', signingSecret)
    .update(`v0:${timestamp}:${body}`)
    .digest('hex');
  const headers = {
    'content-type': type,
    'x-slack-request-timestamp': timestamp,
    'x-slack-signature': `v0=${digest}`,
  };
  const response = await fetch(url, { method: 'POST', headers, body, signal });
  const text = await response.text();
  if (!response.ok) throw new Error(`dispatch_failed: the bot answered HTTP ${response.status}`);
  if (response.headers.get('content-type')?.includes('json')) return JSON.parse(text) as Fields;
  return text ? { text } : {};
}
