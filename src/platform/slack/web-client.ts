import { format } from 'node:util';
import { LogLevel, type Logger, WebClient } from '@slack/web-api';
import { type Dispatcher, EnvHttpProxyAgent } from 'undici';
import { SECOND_MS } from '../../core/node/units.ts';
import type { Config } from '../config/types.ts';
import type { Log } from '../system/log.ts';

export const SLACK_TIMEOUT_MS = 15 * SECOND_MS;

/** The ways out to Slack, all through the outbound proxy if there is one. */
export interface SlackWire {
  readonly client: WebClient;
  readonly fetch: typeof fetch;
  readonly dispatcher: Dispatcher | undefined;
  readonly logger: Logger;
  /** The app's slash command. */
  readonly command: string;
}

export function openSlackWire(
  config: Pick<Config, 'SLACK_BOT_TOKEN' | 'SLACK_API_URL' | 'SLACK_COMMAND' | 'outboundProxy'>,
  log: Log,
): SlackWire {
  const dispatcher = config.outboundProxy ? new EnvHttpProxyAgent(config.outboundProxy) : undefined;
  // Node's own fetch: undici's would upload the text "[object FormData]" in place of a file.
  const proxied: typeof fetch = (url, init) => fetch(url, { ...init, dispatcher } as RequestInit);
  const logger = sdkLogger(log);
  const client = new WebClient(config.SLACK_BOT_TOKEN ?? undefined, {
    slackApiUrl: config.SLACK_API_URL,
    fetch: proxied,
    logger,
    timeout: SLACK_TIMEOUT_MS,
    // The SDK would repeat a post that may have arrived, and stall every call on one 429.
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
  });
  return { client, fetch: proxied, dispatcher, logger, command: config.SLACK_COMMAND };
}

/** The SDK's debug lines are whole payloads, so they are dropped. */
function sdkLogger(log: Log): Logger {
  const ignore = (): void => undefined;
  return {
    debug: ignore,
    info: (...parts) => log.debug(format(...parts)),
    warn: (...parts) => log.warn(format(...parts)),
    error: (...parts) => log.error(format(...parts)),
    getLevel: () => LogLevel.INFO,
    setLevel: ignore,
    setName: ignore,
  };
}
