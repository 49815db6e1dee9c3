import { createHmac } from 'node:crypto';
import type { Fields } from './workspace.ts';

export interface HttpTarget {
  readonly url: string;
  readonly signingSecret: string;
}

/** Events come as JSON, commands as a form, and clicks as JSON inside a form. */
export function requestBody(kind: string, fields: Fields): { type: string; body: string } {
  if (kind === 'events_api') return { type: 'application/json', body: JSON.stringify(fields) };
  const form = kind === 'interactive' ? { payload: JSON.stringify(fields) } : fields;
  const body = new URLSearchParams(form as Record<string, string>).toString();
  return { type: 'application/x-www-form-urlencoded', body };
}

/** Delivers a payload as Slack does in HTTP mode, and resolves with what the ack carries. */
export async function postSigned(
  { url, signingSecret }: HttpTarget,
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
