import { STATUS_CODES } from 'node:http';

export interface Reply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | Buffer;
}

export function json(body: unknown, status = 200): Reply {
  return { status, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
}

export function text(body: string, status = 200): Reply {
  return { status, headers: { 'content-type': 'text/plain; charset=utf-8' }, body };
}

/** The API server's own way to say no. */
export function failure(code: number, message: string, reason?: string): Reply {
  const status = {
    kind: 'Status',
    apiVersion: 'v1',
    metadata: {},
    status: 'Failure',
    message,
    code,
  };
  return json({ ...status, reason: reason ?? STATUS_CODES[code]?.replaceAll(' ', '') }, code);
}

export function notFound(resource: string, name: string): Reply {
  return failure(404, `${resource} "${name}" not found`);
}
