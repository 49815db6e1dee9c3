// Waiting and chatting without Vitest, since freeze.ts runs outside it.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Message, type SlackStandIn, textOf } from '../../src/demo/slack/stand-in.ts';
import { MINUTE_MS } from '../../src/core/node/units.ts';

/** It only catches a hang. */
const DEADLINE_MS = MINUTE_MS;

/** Returns the first truthy answer. */
export async function until<T>(what: string, look: () => T | Promise<T>, seen = () => '') {
  const endMs = performance.now() + DEADLINE_MS;
  while (performance.now() < endMs) {
    const found = await look();
    if (found) return found;
    await sleep(50);
  }
  throw new Error(`Waited in vain for ${what}\n${seen()}`);
}

export type Chat = ReturnType<typeof chatIn>;

export function chatIn(slack: SlackStandIn) {
  const first = (pattern: RegExp, among: () => readonly Message[]) =>
    until(
      `a message that matches ${pattern}`,
      () => among().find((message) => pattern.test(textOf(message))),
      () => among().map(textOf).join('\n---\n'),
    );
  return {
    seen: (pattern: RegExp) => first(pattern, () => slack.messages),
    /** Types a command and waits for a new message that matches. */
    ask: async (text: string, pattern: RegExp) => {
      const before = new Set(slack.messages);
      await slack.command(text);
      return first(pattern, () => slack.messages.filter((message) => !before.has(message)));
    },
    /** Clicks and waits until the message itself is rewritten to match. */
    click: async (message: Message, actionId: string, pattern: RegExp) => {
      await slack.click(message, actionId);
      return first(pattern, () => [message]);
    },
    shows: (message: Message, pattern: RegExp) => first(pattern, () => [message]),
  };
}

export const WEBHOOK_TOKEN = 'the-webhook-token-of-a-frozen-release';

/** What Alertmanager would send. It is the same alert each time. */
export function sendAlert(botUrl: string, node: string, status: 'firing' | 'resolved') {
  const labels = { alertname: 'NodeMemoryHighUtilization', node };
  const endsAt = status === 'resolved' ? new Date() : undefined;
  const alert = { status, labels, annotations: {}, startsAt: '2026-01-01T00:00:00Z', endsAt };
  return fetch(`${botUrl}/webhooks/alertmanager`, {
    method: 'POST',
    headers: { authorization: `Bearer ${WEBHOOK_TOKEN}` },
    body: JSON.stringify({ version: '4', alerts: [alert] }),
  });
}
