import type { RequestListener } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { HTTPReceiver, type Receiver, SocketModeReceiver } from '@slack/bolt';
import { attempt, badSetting, ProblemError } from '../../core/node/problem.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import { WHERE_TOKENS_ARE } from '../config/settings.ts';
import type { Config } from '../config/types.ts';
import type { Clock } from '../system/clock.ts';
import type { Log } from '../system/log.ts';
import { slackCall, SlackRefusal } from './slack-call.ts';
import type { Home } from './slack-people.ts';
import { SLACK_TIMEOUT_MS, type SlackWire } from './web-client.ts';

/** How commands and clicks reach the bot: over a socket, or as signed HTTP requests. */
export interface Connection {
  readonly receiver: Receiver;
  /** In HTTP mode, what serves `/slack/events`. */
  readonly requestListener: RequestListener | null;
  /** For how long no command could have arrived; null while one can. */
  deafForMs(): number | null;
  /** For how long it has been deaf although Slack answers. Only then can a new process help. */
  stuckForMs(): number;
  /** Resolves once connected, however long Slack is down. Throws if Slack rejects the token. */
  start(): Promise<void>;
  stop(): Promise<void>;
}

const GOODBYE_MS = 2 * SECOND_MS;
const MAX_RECONNECT_PAUSE_MS = 15 * SECOND_MS;

async function identify({ client }: SlackWire): Promise<Home> {
  const { team_id, enterprise_id, bot_id } = await namingSetting('SLACK_BOT_TOKEN', () =>
    client.auth.test(),
  );
  return { teamId: team_id ?? '', enterpriseId: enterprise_id ?? null, botId: bot_id ?? '' };
}

/** Asks Slack when it is first needed, and until it has answered, so the bot can start without it. */
export function homeOf(wire: SlackWire): () => Promise<Home> {
  let home: Home | undefined;
  return async () => (home ??= await identify(wire));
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
    stuckForMs: () => 0,
    start: nothing,
    stop: nothing,
  };
}

function socketMode(appToken: string, wire: SlackWire, clock: Clock): Connection {
  let failedAtMs = -Infinity;
  const watchedFetch: typeof fetch = async (url, init) => {
    const response = wire.fetch(url, init);
    if (!(await response.catch(() => null))?.ok) failedAtMs = clock.nowMs();
    return response;
  };
  const receiver = new SocketModeReceiver({
    appToken,
    logger: wire.logger,
    dispatcher: wire.dispatcher,
    // A receiver of one's own does not inherit the address, and would call slack.com.
    installerOptions: {
      clientOptions: {
        slackApiUrl: wire.client.slackApiUrl,
        timeout: SLACK_TIMEOUT_MS,
        fetch: watchedFetch,
        // When its retries run out, the SDK throws where nothing can catch it.
        retryConfig: { forever: true, factor: 1.3, maxTimeout: MAX_RECONNECT_PAUSE_MS },
      },
    },
  });
  const { client } = receiver;
  const isOpen = (): boolean => client.websocket?.isActive() ?? false;
  let lostAtMs: number | null = clock.nowMs();
  let hasConnected = false;
  client.on('connected', () => {
    lostAtMs = null;
    hasConnected = true;
  });
  // After an abrupt drop the SDK says `close`, never `disconnected`.
  client.on('close', () => (lostAtMs ??= isOpen() ? null : clock.nowMs()));
  return {
    receiver,
    requestListener: null,
    deafForMs() {
      if (lostAtMs === null && isOpen()) return null;
      return clock.nowMs() - (lostAtMs ??= clock.nowMs());
    },
    stuckForMs() {
      const deafMs = this.deafForMs() ?? 0;
      return hasConnected ? Math.min(deafMs, clock.nowMs() - failedAtMs) : 0;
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
    if (!(error instanceof SlackRefusal) || error.isTemporary) throw error;
    throw badSetting(`Slack does not accept ${name}: \`${error.reason}\`.`, WHERE_TOKENS_ARE[name]);
  }
}

/**
 * Throws if Slack rejects a token. If Slack is down, it returns after `waitMs` and keeps trying; a
 * token that is rejected then ends the process, like one revoked while the bot runs.
 */
export async function connectOrGoOn(
  { connection, home, log }: { connection: Connection; home: () => Promise<Home>; log: Log },
  waitMs: number,
): Promise<void> {
  const connecting = (async (): Promise<boolean> => {
    const known = await attempt(home());
    if (!known.ok && known.problem.code === 'bad-setting') throw new ProblemError(known.problem);
    await connection.start();
    return true;
  })();
  if (await Promise.race([connecting, delay(waitMs, false, { ref: false })])) return;
  log.warn('Slack cannot be reached. Sweeps and restarts go on, and messages follow later.');
  // The race above has handled its rejection; this one reaches the process.
  void connecting.then(() => log.info('connected to Slack'));
}
