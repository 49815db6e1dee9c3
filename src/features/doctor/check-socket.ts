import { once } from 'node:events';
import { WebSocket } from 'undici';
import { type CheckResult, fail, ok } from '../../platform/system/check-result.ts';
import { parseJson } from '../../core/node/text.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import { SLACK_TIMEOUT_MS, type SlackWire } from '../../platform/slack/web-client.ts';

const GOODBYE_MS = 2 * SECOND_MS;

interface Frame {
  readonly type?: string;
  readonly reason?: string;
}

/**
 * Opens a socket, and closes it at Slack's first word. Slack gives each command to any one of an
 * app's sockets, so for that round trip this one can be given a running bot's. It acknowledges
 * nothing, so Slack tells the sender that the command failed.
 */
export async function checkSocket(url: string, { dispatcher }: SlackWire): Promise<CheckResult> {
  // The rest of the address is a ticket, and stays out of the report.
  const { host } = new URL(url);
  const first = await firstFrame(new WebSocket(url, { dispatcher }));
  if (first?.type !== 'hello') {
    return fail(
      `The app token works, but no socket to ${host} opens${first?.reason ? `: ${first.reason}` : ''}.`,
      'Allow WebSockets to wss-primary.slack.com and wss-backup.slack.com in firewalls and proxies, and keep Socket Mode on in the Slack app.',
    );
  }
  return ok(`The app token works, and a socket to ${host} opens.`);
}

/** Null if none came. It waits for the socket to close. */
async function firstFrame(socket: WebSocket): Promise<Frame | null> {
  let frame: Frame | null = null;
  const patience = new AbortController();
  const giveUpIn = (ms: number): NodeJS.Timeout => setTimeout(() => patience.abort(), ms).unref();
  giveUpIn(SLACK_TIMEOUT_MS);
  socket.addEventListener('message', ({ data }) => {
    frame ??= parseJson(String(data)) as Frame | null;
    socket.close();
    giveUpIn(GOODBYE_MS);
  });
  socket.addEventListener('error', () => patience.abort());
  await once(socket, 'close', { signal: patience.signal }).catch(() => socket.close());
  return frame;
}
