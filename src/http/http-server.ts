import { once } from 'node:events';
import { type RequestListener, type ServerResponse, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Registry } from 'prom-client';
import { badSetting, messageOf } from '../model/problem.ts';
import type { Config } from '../model/settings.ts';

export interface Routes {
  /** Each gives the reason why not, or null. */
  readonly unhealthy: () => string | null;
  readonly unready: () => string | null;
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
    const path = request.url?.split('?')[0];
    const forProgram = routes.forPrograms.get(path ?? '');
    if (forProgram) {
      forProgram(request, response);
    } else if (path === '/slack/events' && request.method === 'POST' && routes.slackEvents) {
      routes.slackEvents(request, response);
    } else if (path === '/healthz' || path === '/readyz') {
      const reason = path === '/healthz' ? routes.unhealthy() : routes.unready();
      reply(response, reason === null ? 200 : 503, `${reason ?? 'ok'}\n`);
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

function reply(response: ServerResponse, status: number, body: string, type = 'text/plain'): void {
  response.writeHead(status, { 'content-type': type }).end(body);
}
