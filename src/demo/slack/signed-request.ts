import { createHmac } from 'node:crypto';
import type { Fields } from './workspace.ts';

export interface HttpTarget {
  readonly url: string;
  readonly signingSecret: string;
}

/** Delivers a payload as Slack does in HTTP mode, and resolves with what the ack carries. */
export async function postSigned(
  { url, signingSecret }: HttpTarget,
  form: Readonly<Record<string, string>>,
  signal: AbortSignal,
): Promise<Fields> {
  const body = new URLSearchParams(form).toString();
  const timestamp = String(Math.floor(Date.now() / 1000));
  const digest = createHmac('sha256', signingSecret)
    .update(`v0:${timestamp}:${body}`)
    .digest('hex');
  const headers = {
    'content-type': 'application/x-www-form-urlencoded',
    'x-slack-request-timestamp': timestamp,
    'x-slack-signature': `v0=${digest}`,
  };
  const response = await fetch(url, { method: 'POST', headers, body, signal });
  const text = await response.text();
  if (!response.ok) throw new Error(`dispatch_failed: the bot answered HTTP ${response.status}`);
  if (response.headers.get('content-type')?.includes('json')) return JSON.parse(text) as Fields;
  return text ? { text } : {};
}
