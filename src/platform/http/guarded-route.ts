import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { ProblemError, problemOf } from '../../core/node/problem.ts';
import type { Log } from '../system/log.ts';

export interface GuardedRoute {
  readonly method: 'GET' | 'POST';
  /** The setting that holds the token, and its value. */
  readonly setting: string;
  readonly token: string;
  /** Resolves to the JSON of the answer, or throws a `Problem`. */
  readonly answer: (request: IncomingMessage, query: URLSearchParams) => Promise<unknown>;
}

/** Any other failure is the bot's own. It gets 503, which Alertmanager retries, unlike 429. */
const STATUS_BY_CODE: Readonly<Record<string, number>> = {
  'bad-query': 400,
  'bad-webhook': 400,
  'unknown-cluster': 400,
  'bad-token': 401,
  'bad-method': 405,
  'body-too-large': 413,
};

/** A route for programs: a bearer token, one method, and JSON whatever happens. */
export function guarded(route: GuardedRoute, log: Log): RequestListener {
  const { method, setting, token } = route;
  async function answer(request: IncomingMessage): Promise<unknown> {
    const [, offered = ''] = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '') ?? [];
    // Digests have one length, so the comparison does not give away the token's either.
    if (!timingSafeEqual(digestOf(offered), digestOf(token))) {
      const next = `Send \`Authorization: Bearer\` with the value of ${setting}.`;
      throw new ProblemError({ code: 'bad-token', cause: 'The token is missing or wrong.', next });
    }
    if (request.method !== method) {
      const cause = `This address takes no ${request.method}.`;
      throw new ProblemError({ code: 'bad-method', cause, next: `Use ${method}.` });
    }
    return route.answer(request, new URL(request.url ?? '', 'http://bot').searchParams);
  }

  return (request, response) => {
    answer(request).then(
      (json) => send(response, 200, json),
      (error: unknown) => {
        const problem = problemOf(error);
        const status = STATUS_BY_CODE[problem.code] ?? 503;
        log.warn({ ...problem, status, path: request.url?.split('?')[0] }, 'A request was refused');
        if (status === 401) response.setHeader('www-authenticate', 'Bearer');
        if (status === 405) response.setHeader('allow', method);
        send(response, status, { error: problem });
      },
    );
  };
}

function digestOf(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

function send(response: ServerResponse, status: number, json: unknown): void {
  const headers = { 'content-type': 'application/json', 'cache-control': 'no-store' };
  response.writeHead(status, headers).end(`${JSON.stringify(json)}\n`);
}
