import { setTimeout as sleep } from 'node:timers/promises';
import { sendJson } from '../../src/demo/server/loopback.ts';
import { partsOf } from '../../src/demo/slack/message.ts';
import { type StandInOptions, startSlackStandIn } from '../../src/demo/slack/stand-in.ts';
import type { Intercept } from '../../src/demo/slack/web-api.ts';
import { SlackError } from '../../src/demo/slack/workspace.ts';

/** One of Slack's error codes, an HTTP status, or a 429. */
type Failure = string | { readonly status: number } | { readonly retryAfterSeconds: number };

const DISCONNECT_WARNING_MS = 10_000;

/** The Slack stand-in, with the ways in which the real one fails. */
export async function startFaultySlack(options: StandInOptions = {}) {
  const failures = new Map<string, { failure: Failure; left: number }>();
  const delaysMs = new Map<string, number>();
  const rejectedBlockTypes = new Set<string>();
  let socketUrl: string | null = null;

  const intercept: Intercept = async (call, response) => {
    await sleep(delaysMs.get(call.method) ?? 0, undefined, { ref: false });
    for (const { type = '' } of partsOf(call.args.blocks ?? [])) {
      if (rejectedBlockTypes.has(type))
        throw new SlackError('invalid_blocks', [`cannot use ${type}`]);
    }
    if (socketUrl && call.method === 'apps.connections.open') {
      sendJson(response, 200, { ok: true, url: socketUrl });
      return true;
    }
    const planned = failures.get(call.method);
    if (!planned || planned.left-- <= 0) return false;
    const { failure } = planned;
    if (typeof failure === 'string') throw new SlackError(failure);
    call.error = 'status' in failure ? `http_${failure.status}` : 'ratelimited';
    if (!('status' in failure)) response.setHeader('retry-after', failure.retryAfterSeconds);
    sendJson(response, 'status' in failure ? failure.status : 429, {
      ok: false,
      error: call.error,
    });
    return true;
  };

  const slack = await startSlackStandIn({ ...options, intercept });
  const { workspace, responseUrls, sockets } = slack.parts;
  /** Does something to every connection, which then gets no more payloads. */
  const retire = (end: (socket) => void) => {
    for (const socket of sockets.active) end(socket);
    sockets.active.clear();
  };
  const faults = {
    /** Once by default. `response_url` and `upload` count as methods. */
    fail: (method: string, failure: Failure, times = 1) =>
      void failures.set(method, { failure, left: times }),
    delay: (method: string, ms: number) => void delaysMs.set(method, ms),
    blockUploads: () =>
      faults.fail('files.getUploadURLExternal', 'file_uploads_disabled', Infinity),
    /** Refuses a type of block, as a workspace without native charts would. */
    rejectBlock: (type: string) => void rejectedBlockTypes.add(type),
    deleteMessage: (message) => workspace.delete(message),
    expireResponseUrls() {
      for (const issued of responseUrls.issued.values()) issued.expiresAtMs = 0;
    },
    dropSockets: () => retire((socket) => socket.terminate()),
    refreshSockets: (reason = 'warning') =>
      retire((socket) => {
        socket.send(JSON.stringify({ type: 'disconnect', reason }));
        setTimeout(() => socket.close(), DISCONNECT_WARNING_MS).unref();
      }),
    moveSockets: (port: number) => void (socketUrl = `ws://127.0.0.1:${port}${sockets.path}`),
    refuseConnections(refuse = true) {
      sockets.server.options.verifyClient = () => !refuse;
    },
    /** Ends every fault that lasts. */
    clear() {
      for (const each of [failures, delaysMs, rejectedBlockTypes]) each.clear();
      faults.refuseConnections(false);
    },
  };
  return { ...slack, faults };
}
