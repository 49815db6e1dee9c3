import { once } from 'node:events';
import { type RequestListener, type ServerResponse, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Registry } from 'prom-client';
import { attempt, badSetting, messageOf } from '../../core/node/problem.ts';
import type { Config } from '../config/types.ts';

export interface Routes {
  /** Each gives the reason why not, or null. */
  readonly unhealthy: () => string | null;
  readonly unready: () => string | null;
  readonly probeStore: () => Promise<void>;
  readonly registry: Registry;
  readonly slackEvents: RequestListener | null;
  /** By path. */
  readonly forPrograms: ReadonlyMap<string, RequestListener>;
}

export interface HttpServer {
  readonly port: number;
  close(): void;
}

export async function startHttpServer({ HOST, PORT }: Config, routes: Routes): Promise<HttpServer> {
  const server = createServer((request, response) => {
    const [path, query] = request.url?.split('?') ?? [];
    const forProgram = routes.forPrograms.get(path ?? '');
    if (forProgram) {
      forProgram(request, response);
    } else if (path === '/slack/events' && request.method === 'POST' && routes.slackEvents) {
      routes.slackEvents(request, response);
    } else if (path === '/healthz') {
      replyToProbe(response, routes.unhealthy());
    } else if (path === '/readyz') {
      void whyUnready(routes, query).then((reason) => replyToProbe(response, reason));
    } else if (path === '/metrics') {
      routes.registry.metrics().then(
        (text) => reply(response, 200, text, routes.registry.contentType),
        (error: unknown) => reply(response, 500, `${messageOf(error)}\n`),
      );
    } else {
      reply(response, 404, 'not found\n');
    }
  });
  try {
    await once(server.listen(PORT, HOST), 'listening');
  } catch (error) {
    throw badSetting(
      `The bot cannot listen on ${HOST}:${PORT}: ${messageOf(error)}.`,
      'Choose another HOST or PORT.',
    );
  }
  return {
    port: (server.address() as AddressInfo).port,
    close: () => server.close().closeAllConnections(),
  };
}

/**
 * In HTTP mode an unready pod gets nothing from Slack. With `exclude=store` it can still answer
 * checks, and tell people that their pause was not saved.
 */
async function whyUnready(routes: Routes, query?: string): Promise<string | null> {
  const reason = routes.unready();
  if (reason !== null || new URLSearchParams(query).get('exclude') === 'store') return reason;
  return (await attempt(routes.probeStore())).ok ? null : 'the store cannot be written';
}

function replyToProbe(response: ServerResponse, reason: string | null): void {
  reply(response, reason === null ? 200 : 503, `${reason ?? 'ok'}\n`);
}

function reply(response: ServerResponse, status: number, body: string, type = 'text/plain'): void {
  response.writeHead(status, { 'content-type': type }).end(body);
}
