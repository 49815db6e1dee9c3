import { randomUUID } from 'node:crypto';
import { listenOnLoopback } from '../server/loopback.ts';
import { APPROVER, APPROVER_GROUP, SECOND_APPROVER } from './cast.ts';
import { type Speech, createSpeech } from './events.ts';
import type { Message, SharedFile } from './message.ts';
import { type Ack, type People, createPeople } from './people.ts';
import { ResponseUrls } from './response-urls.ts';
import { Sockets } from './sockets.ts';
import { type Call, type Intercept, type WebApi, serveWebApi } from './web-api.ts';
import { type Fields, Workspace } from './workspace.ts';

export * from './cast.ts';
export { MENTION } from './events.ts';
export { buttonsOf, controlsOf, textOf, type Message } from './message.ts';

export interface StandInOptions {
  /** The bot token's scopes; by default, those of every method that the stand-in has. */
  readonly scopes?: readonly string[];
  readonly intercept?: Intercept;
}

export interface SlackStandIn extends People, Speech {
  /** The settings of a bot in Socket Mode. */
  readonly env: Readonly<Record<'SLACK_API_URL' | 'SLACK_BOT_TOKEN' | 'SLACK_APP_TOKEN', string>>;
  /** Oldest first, without the deleted ones. */
  readonly messages: readonly Message[];
  readonly files: ReadonlyMap<string, SharedFile>;
  readonly calls: readonly Call[];
  /** Every broken limit so far, including those that the bot recovered from. */
  readonly violations: readonly string[];
  /** The members of each user group, to change at will. */
  readonly groups: Map<string, readonly string[]>;
  readonly connections: () => number;
  readonly onChange: (listener: () => void) => void;
  /** What it is made of, for a test that needs to reach in. */
  readonly parts: Pick<WebApi, 'workspace' | 'responseUrls'> & { readonly sockets: Sockets };
  readonly close: () => Promise<void>;
}

/** Slack allows 3 s. This only catches a hang, so that a busy machine fails no test. */
const ACK_TIMEOUT_MS = 20_000;
const ALL_SCOPES =
  'commands chat:write files:write files:read users:read usergroups:read app_mentions:read im:history';

/** Enough of Slack, on loopback, to drive an unmodified Bolt app. */
export async function startSlackStandIn(options: StandInOptions = {}): Promise<SlackStandIn> {
  const { scopes = ALL_SCOPES.split(' ') } = options;
  const { url, server, close } = await listenOnLoopback((request, response) =>
    serveWebApi(api, request, response),
  );
  const workspace = new Workspace();
  const sockets = new Sockets(server);
  const groups = new Map<string, readonly string[]>([
    [APPROVER_GROUP, [APPROVER, SECOND_APPROVER]],
  ]);
  const api: WebApi = {
    url,
    workspace,
    groups,
    scopes,
    botId: `B${randomUUID().slice(0, 8).toUpperCase()}`,
    botToken: `xoxb-${randomUUID()}`,
    appToken: `xapp-${randomUUID()}`,
    socketUrl: url.replace('http', 'ws') + sockets.path,
    responseUrls: new ResponseUrls(workspace),
    intercept: options.intercept,
    calls: [],
  };

  async function deliver(type: string, fields: Fields): Promise<Ack> {
    const startMs = performance.now();
    const signal = AbortSignal.timeout(ACK_TIMEOUT_MS);
    try {
      const payload = await sockets.deliver(type, fields, signal);
      return { latencyMs: performance.now() - startMs, payload };
    } catch (error) {
      throw signal.aborted ? new Error(`operation_timeout: no ack in ${ACK_TIMEOUT_MS} ms`) : error;
    }
  }

  return {
    ...createPeople({ ...api, deliver }),
    ...createSpeech({ ...api, deliver }),
    env: {
      SLACK_API_URL: `${url}/api/`,
      SLACK_BOT_TOKEN: api.botToken,
      SLACK_APP_TOKEN: api.appToken,
    },
    messages: workspace.messages,
    files: workspace.files,
    violations: workspace.violations,
    calls: api.calls,
    groups,
    connections: () => sockets.count,
    onChange: (listener) => void workspace.on('change', listener),
    parts: { workspace, responseUrls: api.responseUrls, sockets },
    async close() {
      await sockets.close();
      await close();
    },
  };
}
