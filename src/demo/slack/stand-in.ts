import { randomUUID } from 'node:crypto';
import { listenOnLoopback } from '../loopback.ts';
import { APPROVER, APPROVER_GROUP, SECOND_APPROVER } from './cast.ts';
import { MethodFaults, type Failure } from './faults.ts';
import type { Message, SharedFile } from './message.ts';
import { createPeople, type Ack, type People } from './people.ts';
import { ResponseUrls } from './response-urls.ts';
import { postSigned, type HttpTarget } from './signed-request.ts';
import { Sockets } from './sockets.ts';
import { serveWebApi, type Call, type WebApi } from './web-api.ts';
import { Workspace, type Fields } from './workspace.ts';

export * from './cast.ts';
export { buttonsOf, controlsOf, textOf, type Message } from './message.ts';

export interface StandInOptions {
  /** The bot token's scopes; by default, those of every method that the stand-in has. */
  readonly scopes?: readonly string[];
  /** Slack allows 3 s. The default only catches a hang, so that a busy machine fails no test. */
  readonly ackTimeoutMs?: number;
}

export interface SlackStandIn extends People {
  /** The settings of a bot in Socket Mode. */
  readonly env: Readonly<Record<'SLACK_API_URL' | 'SLACK_BOT_TOKEN' | 'SLACK_APP_TOKEN', string>>;
  /** The settings of a bot in HTTP mode. Call `deliverTo` once it listens. */
  readonly httpEnv: Readonly<
    Record<'SLACK_API_URL' | 'SLACK_BOT_TOKEN' | 'SLACK_SIGNING_SECRET', string>
  >;
  readonly deliverTo: (requestUrl: string, options?: { signingSecret?: string }) => void;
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
  readonly faults: Faults;
  readonly close: () => Promise<void>;
}

export interface Faults {
  /** Once by default. `response_url` and `upload` count as methods. */
  readonly fail: (method: string, failure: Failure, times?: number) => void;
  readonly delay: (method: string, ms: number) => void;
  /** Refuses the next image blocks as if their upload had not been processed yet. */
  readonly uploadRace: (times?: number) => void;
  readonly blockUploads: () => void;
  /** Refuses a type of block, as a workspace without native charts would. */
  readonly rejectBlock: (type: string) => void;
  readonly deleteMessage: (message: Message) => void;
  readonly expireResponseUrls: () => void;
  readonly dropSockets: () => void;
  readonly silenceSockets: () => void;
  readonly refreshSockets: (reason?: 'warning' | 'refresh_requested') => void;
  readonly refuseConnections: (refuse?: boolean) => void;
  /** Ends every fault that lasts. */
  readonly clear: () => void;
}

const ALL_SCOPES = 'commands chat:write files:write users:read usergroups:read channels:read';

/** Enough of Slack, on loopback, to drive an unmodified Bolt app. */
export async function startSlackStandIn(options: StandInOptions = {}): Promise<SlackStandIn> {
  const { scopes = ALL_SCOPES.split(' '), ackTimeoutMs = 20_000 } = options;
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
    botToken: `xoxb-${randomUUID()}`,
    appToken: `xapp-${randomUUID()}`,
    socketUrl: url.replace('http', 'ws') + sockets.path,
    responseUrls: new ResponseUrls(workspace),
    faults: new MethodFaults(),
    calls: [],
  };
  const signingSecret = randomUUID().replaceAll('-', '');
  let httpTarget: HttpTarget | null = null;

  async function deliver(type: string, fields: Fields): Promise<Ack> {
    const startMs = performance.now();
    const signal = AbortSignal.timeout(ackTimeoutMs);
    const form = type === 'interactive' ? { payload: JSON.stringify(fields) } : fields;
    try {
      const payload = await (httpTarget
        ? postSigned(httpTarget, form as Record<string, string>, signal)
        : sockets.deliver(type, fields, signal));
      return { latencyMs: performance.now() - startMs, payload };
    } catch (error) {
      throw signal.aborted ? new Error(`operation_timeout: no ack in ${ackTimeoutMs} ms`) : error;
    }
  }

  const shared = { SLACK_API_URL: `${url}/api/`, SLACK_BOT_TOKEN: api.botToken };
  return {
    ...createPeople({ ...api, deliver }),
    env: { ...shared, SLACK_APP_TOKEN: api.appToken },
    httpEnv: { ...shared, SLACK_SIGNING_SECRET: signingSecret },
    deliverTo(requestUrl, overrides) {
      httpTarget = { url: requestUrl, signingSecret, ...overrides };
    },
    messages: workspace.messages,
    files: workspace.files,
    violations: workspace.violations,
    calls: api.calls,
    groups,
    connections: () => sockets.count,
    onChange: (listener) => void workspace.on('change', listener),
    faults: createFaults(api, sockets),
    async close() {
      await sockets.close();
      await close();
    },
  };
}

function createFaults({ faults, workspace, responseUrls }: WebApi, sockets: Sockets): Faults {
  return {
    fail: (method, failure, times = 1) => faults.fail(method, failure, times),
    delay: (method, ms) => faults.delay(method, ms),
    uploadRace(times = 1) {
      workspace.uploadRaces = times;
    },
    blockUploads: () =>
      faults.fail('files.getUploadURLExternal', 'file_uploads_disabled', Infinity),
    rejectBlock: (type) => void workspace.rejectedBlockTypes.add(type),
    deleteMessage: (message) => workspace.delete(message),
    expireResponseUrls: () => responseUrls.expireAll(),
    dropSockets: () => sockets.drop(),
    silenceSockets: () => sockets.silence(),
    refreshSockets: (reason = 'warning') => sockets.refresh(reason),
    refuseConnections(refuse = true) {
      sockets.refusing = refuse;
    },
    clear() {
      faults.clear();
      workspace.uploadRaces = 0;
      workspace.rejectedBlockTypes.clear();
      sockets.refusing = false;
    },
  };
}
