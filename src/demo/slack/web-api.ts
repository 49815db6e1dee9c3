import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer, text } from 'node:stream/consumers';
import { sendJson, sendText, urlOf } from '../server/loopback.ts';
import { METHODS, type MethodContext } from './methods.ts';
import type { ResponseUrls } from './response-urls.ts';
import { type Fields, SlackError } from './workspace.ts';

export interface Call {
  /** A Web API method, `response_url`, `upload` or `download`. */
  readonly method: string;
  readonly args: Fields;
  readonly atMs: number;
  error: string | null;
}

/** Sees each call first. It may throw a `SlackError`, or answer by itself and return true. */
export type Intercept = (call: Call, response: ServerResponse) => Promise<boolean>;

export interface WebApi extends MethodContext {
  readonly botToken: string;
  readonly appToken: string;
  readonly scopes: readonly string[];
  readonly socketUrl: string;
  readonly responseUrls: ResponseUrls;
  readonly intercept?: Intercept;
  readonly calls: Call[];
}

const AREAS = new Map([
  ['api', 'api'],
  ['response', 'response_url'],
  ['upload', 'upload'],
  ['download', 'download'],
]);
const JSON_FIELDS = new Set(['blocks', 'files']);

/** Serves `/api/METHOD`, `/response/ID`, `/upload/ID` and `/download/ID`. */
export async function serveWebApi(
  api: WebApi,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const [, segment = '', name = ''] = urlOf(request).pathname.split('/');
  const area = AREAS.get(segment);
  if (!area) return sendText(response, 404, 'not found');
  const { token, ...args } = await (area === 'upload' ? readUpload(request) : readFields(request));
  const call: Call = { method: area === 'api' ? name : area, args, atMs: Date.now(), error: null };
  api.calls.push(call);
  try {
    if (await api.intercept?.(call, response)) return;
    if (area === 'download') return sendAttachment(api, name, bearerOf(request), response);
    if (area === 'response_url') api.responseUrls.use(name, args);
    if (area === 'upload') storeUpload(api, name, args.bytes as Buffer);
    if (area !== 'api') return sendText(response, 200, 'ok');
    const result = runMethod(api, call, bearerOf(request, token));
    response.setHeader('x-oauth-scopes', api.scopes.join(','));
    sendJson(response, 200, { ok: true, ...result });
  } catch (error) {
    if (!(error instanceof SlackError)) throw error;
    call.error = error.message;
    if (area === 'api') sendJson(response, 200, refusalOf(error, name));
    else sendText(response, 404, error.message);
  }
}

/** A method takes its token as a field too. */
function bearerOf({ headers }: IncomingMessage, field?: unknown): unknown {
  return field ?? headers.authorization?.replace(/^Bearer /, '');
}

function refusalOf({ message, details }: SlackError, method: string): Fields {
  return {
    ok: false,
    error: message,
    needed: message === 'missing_scope' ? METHODS.get(method)?.scope : undefined,
    response_metadata: { messages: details.map((detail) => `[ERROR] ${detail}`) },
  };
}

function runMethod(api: WebApi, { method: name, args }: Call, token: unknown): Fields {
  if (!token) throw new SlackError('not_authed');
  if (token !== api.botToken && token !== api.appToken) throw new SlackError('invalid_auth');
  const opensSocket = name === 'apps.connections.open';
  if (opensSocket !== (token === api.appToken)) throw new SlackError('not_allowed_token_type');
  if (opensSocket) return { url: api.socketUrl };
  const method = METHODS.get(name);
  if (!method) throw new SlackError('unknown_method');
  if (method.scope && !api.scopes.includes(method.scope)) throw new SlackError('missing_scope');
  return method.run(args, api);
}

function sendAttachment(api: WebApi, id: string, token: unknown, response: ServerResponse): void {
  const file = api.workspace.attachments.get(id);
  if (!file || token !== api.botToken) return sendText(response, 403, 'forbidden');
  response.end(file.bytes);
}

function storeUpload({ workspace }: WebApi, id: string, bytes: Buffer): void {
  const file = workspace.files.get(id);
  if (file?.state !== 'announced') throw new SlackError('file_not_found');
  Object.assign(file, { bytes, state: 'uploaded' });
}

async function readFields(request: IncomingMessage): Promise<Fields> {
  const body = await text(request);
  if (request.headers['content-type']?.includes('json')) return JSON.parse(body) as Fields;
  return Object.fromEntries(
    [...new URLSearchParams(body)].map(([key, value]) => [
      key,
      JSON_FIELDS.has(key) ? JSON.parse(value) : value,
    ]),
  );
}

/** Slack's SDK sends a form with one file. */
async function readUpload(request: IncomingMessage): Promise<Fields> {
  const headers = { 'content-type': request.headers['content-type'] ?? '' };
  const form = await new Response(await buffer(request), { headers }).formData();
  const file = [...form.values()].find((value) => typeof value !== 'string');
  return { bytes: Buffer.from((await file?.arrayBuffer()) ?? new ArrayBuffer(0)) };
}
