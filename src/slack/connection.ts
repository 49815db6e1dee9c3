import type { RequestListener } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { HTTPReceiver, type Receiver, SocketModeReceiver } from '@slack/bolt';
import { badSetting } from '../model/problem.ts';
import { type Config, WHERE_TOKENS_ARE } from '../model/settings.ts';
import { SECOND_MS } from '../model/units.ts';
import type { Clock } from '../services/ports/clock.ts';
import { SlackRefusal, slackCall } from './slack-call.ts';
import type { Home } from './slack-people.ts';
import { SLACK_TIMEOUT_MS, type SlackWire } from './web-client.ts';

/** How commands and clicks reach the bot: over a socket, or as signed HTTP requests. */
export interface Connection {
  readonly receiver: Receiver;
  /** In HTTP mode, what serves `/slack/events`. */
  readonly requestListener: RequestListener | null;
  /** For how long no command could have arrived; null while one can. */
  deafForMs(): number | null;
  start(): Promise<void>;
  stop(): Promise<void>;
}

const GOODBYE_MS = 2 * SECOND_MS;

export async function identify({ client }: SlackWire): Promise<Home> {
  const { team_id, enterprise_id } = await namingSetting('SLACK_BOT_TOKEN', () =>
    client.auth.test(),
  );
  return { teamId: team_id ?? '', enterpriseId: enterprise_id ?? null };
}

export function createConnection(config: Config, wire: SlackWire, clock: Clock): Connection {
  return config.SLACK_APP_TOKEN === null
    ? httpMode(config.SLACK_SIGNING_SECRET ?? '', wire)
    : socketMode(config.SLACK_APP_TOKEN, wire, clock);
}

function httpMode(signingSecret: string, { logger }: SlackWire): Connection {
  const receiver = new HTTPReceiver({ signingSecret, logger });
  const nothing = (): Promise<void> => Promise.resolve();
  return {
    receiver,
    requestListener: receiver.requestListener,
    deafForMs: () => null,
    start: nothing,
    stop: nothing,
  };
}

function socketMode(appToken: string, wire: SlackWire, clock: Clock): Connection {
  const receiver = new SocketModeReceiver({
    appToken,
    logger: wire.logger,
    dispatcher: wire.dispatcher,
    // A receiver of one's own does not inherit the address, and would call slack.com.
    installerOptions: {
      clientOptions: { slackApiUrl: wire.client.slackApiUrl, timeout: SLACK_TIMEOUT_MS },
    },
  });
  const { client } = receiver;
  const isOpen = (): boolean => client.websocket?.isActive() ?? false;
  let lostAtMs: number | null = clock.nowMs();
  client.on('connected', () => (lostAtMs = null));
  // After an abrupt drop the SDK says `close`, never `disconnected`.
  client.on('close', () => (lostAtMs ??= isOpen() ? null : clock.nowMs()));
  return {
    receiver,
    requestListener: null,
    deafForMs() {
      if (lostAtMs === null && isOpen()) return null;
      return clock.nowMs() - (lostAtMs ??= clock.nowMs());
    },
    async start() {
      await namingSetting('SLACK_APP_TOKEN', () => client.start());
    },
    // A dead peer never answers the closing handshake.
    stop: () => Promise.race([client.disconnect(), delay(GOODBYE_MS, undefined, { ref: false })]),
  };
}

async function namingSetting<T>(
  name: 'SLACK_BOT_TOKEN' | 'SLACK_APP_TOKEN',
  call: () => Promise<T>,
): Promise<T> {
  try {
    return await slackCall(call);
  } catch (error) {
    if (!(error instanceof SlackRefusal)) throw error;
    throw badSetting(`Slack does not accept ${name}: \`${error.reason}\`.`, WHERE_TOKENS_ARE[name]);
  }
}
