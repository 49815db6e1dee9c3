import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { extname } from 'node:path';
import { json } from 'node:stream/consumers';
import { messageOf, ProblemError } from '../core/node/problem.ts';
import { PACKAGE_ROOT } from '../platform/system/package-root.ts';
import type { DemoAlertmanager } from './alertmanager.ts';
import { Chat } from './chat.ts';
import type { Scene } from './page/protocol.ts';
import { type Handler, listenOnLoopback, sendJson, sendText, urlOf } from './server/loopback.ts';
import type { SharedFile } from './slack/message.ts';
import type { SlackStandIn } from './slack/stand-in.ts';

export interface PageServer {
  /** With the token. */
  readonly url: string;
  readonly close: () => Promise<void>;
}

const BUNDLE = new URL('dist/demo/page/', PACKAGE_ROOT);
const ASSETS = new Set(['/main.js', '/main.css', '/logo.svg']);

const TYPES: Readonly<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.md': 'text/plain; charset=utf-8',
};

const HEADERS = new Map([
  // Nothing comes from outside, and no site may frame the page to steal a click.
  ['content-security-policy', "default-src 'self'; frame-ancestors 'none'; base-uri 'none'"],
  ['referrer-policy', 'same-origin'],
  ['x-content-type-options', 'nosniff'],
  ['cache-control', 'no-store'],
]);

/** Serves the page on loopback. A click on it can restart a real kubelet, so only it may send one. */
export async function startPageServer(
  slack: SlackStandIn,
  scene: Scene,
  port = 0,
  alertmanager: DemoAlertmanager | null = null,
): Promise<PageServer> {
  const token = randomBytes(16).toString('hex');
  const chat = new Chat(slack, scene, alertmanager).setMaxListeners(0);

  const handle: Handler = async (request, response) => {
    response.setHeaders(HEADERS);
    if (!isFromOwnPage(request)) return sendText(response, 403, 'Only the demo page may ask this.');
    const { pathname, searchParams } = urlOf(request);
    if (ASSETS.has(pathname)) return sendAsset(response, pathname.slice(1));
    if (searchParams.get('token') !== token) {
      // With a real cluster the token also keeps out this machine's other users.
      if (pathname === '/' && scene.realCluster === null) {
        return void response.writeHead(302, { location: `/?token=${token}` }).end();
      }
      return sendText(response, 403, 'Open the address that the demo printed, with its token.');
    }
    switch (`${request.method} ${pathname}`) {
      case 'GET /':
        return sendAsset(response, 'index.html');
      case 'GET /events':
        return streamState(response, chat);
      case 'GET /file':
        return sendFile(response, slack.files.get(searchParams.get('id') ?? ''));
      case 'POST /act':
        return sendJson(response, 200, await chat.act(await json(request).catch(() => null)));
      default:
        return sendText(response, 404, 'There is no such page.');
    }
  };

  const server = await listenOnLoopback(handle, port).catch((error: unknown) => {
    throw new ProblemError({
      code: 'demo-port',
      cause: `The demo cannot listen on port ${port}: ${messageOf(error)}.`,
      next: 'Choose another with `--port`, or leave it out to take any free one.',
    });
  });
  return { url: `${server.url}/?token=${token}`, close: server.close };
}

/** The Host check stops a site that points its own name at 127.0.0.1. */
function isFromOwnPage({ method, headers: { host = '', origin } }: IncomingMessage): boolean {
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host)) return false;
  return origin === `http://${host}` || (origin === undefined && method === 'GET');
}

async function sendAsset(response: ServerResponse, name: string): Promise<void> {
  const bytes = await readFile(new URL(name, BUNDLE)).catch(() => null);
  if (!bytes) return sendText(response, 500, 'The page is not built. Run `npm run build`.');
  response.writeHead(200, { 'content-type': TYPES[extname(name)] }).end(bytes);
}

function sendFile(response: ServerResponse, file: SharedFile | undefined): void {
  if (!file) return sendText(response, 404, 'There is no such file.');
  const extension = extname(file.name);
  const isShown = extension === '.png' || extension === '.md';
  const disposition = isShown ? 'inline' : 'attachment';
  response.writeHead(200, {
    'content-type': isShown ? TYPES[extension] : 'application/octet-stream',
    'content-disposition': `${disposition}; filename="${file.name.replaceAll(/[^\w.-]/g, '_')}"`,
  });
  response.end(file.bytes);
}

function streamState(response: ServerResponse, chat: Chat): void {
  const send = (): void => void response.write(`data: ${JSON.stringify(chat.state())}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  chat.on('change', send);
  response.on('close', () => chat.off('change', send));
  send();
}
