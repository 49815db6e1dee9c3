import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import type { Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { KIB, MIB, formatBytes } from '../../core/node/units.ts';
import { ByteBudget } from './byte-budget.ts';

export interface HttpAnswer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export interface SendOptions extends RequestOptions {
  /** The most that the answer may hold, once inflated. */
  readonly maxBytes?: number;
}

export class AnswerTooLarge extends Error {}

const DEFAULT_MAX_BYTES = 32 * MIB;
const MAX_BYTES_IN_FLIGHT = 96 * MIB;
/** Shared by every cluster and every Prometheus, since they share the process's memory. */
const IN_FLIGHT = new ByteBudget(MAX_BYTES_IN_FLIGHT);
const CROWDED = `it was the largest of those being read, which together passed ${formatBytes(MAX_BYTES_IN_FLIGHT)}`;

/** One request, with a gzipped answer inflated. Redirects are not followed. */
export function send(url: URL, options: SendOptions, body?: string): Promise<HttpAnswer> {
  return new Promise((resolve, reject) => {
    let answered = false;
    const request = (url.protocol === 'http:' ? http : https).request(url, options, (response) => {
      answered = true;
      const { statusCode: status = 0, headers } = response;
      readBody(response, options.maxBytes ?? DEFAULT_MAX_BYTES).then(
        (content) => resolve({ status, headers, body: content }),
        reject,
      );
    });
    request.on('error', (error: NodeJS.ErrnoException) => {
      // The server closed an idle connection just as it was reused. Each try uses one of them up.
      const stale = !answered && request.reusedSocket && error.code === 'ECONNRESET';
      if (stale && !options.signal?.aborted) resolve(send(url, options, body));
      else reject(error);
    });
    request.end(body);
  });
}

async function readBody(response: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const bytes = await collect(response, maxBytes);
  if (response.headers['content-encoding'] !== 'gzip') return bytes;
  // Gzip ends with the inflated size. A chunk with a byte to spare makes it one trip to the thread pool.
  const statedBytes = bytes.length < 4 ? 0 : bytes.readUInt32LE(bytes.length - 4);
  const chunkSize = Math.min(Math.max(16 * KIB, statedBytes + 1), MIB);
  return collect(createGunzip({ chunkSize }).end(bytes), maxBytes);
}

/** Stops a stream before it has taken the memory. */
function collect(stream: Readable, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const fail = (error: Error): void => {
      reject(error);
      IN_FLIGHT.release(holder);
      chunks.length = 0;
      stream.off('data', keep).destroy();
    };
    const holder = { evict: () => fail(new AnswerTooLarge(CROWDED)) };
    const keep = (chunk: Buffer): void => {
      size += chunk.length;
      if (size > maxBytes) return fail(new AnswerTooLarge(`it is over ${formatBytes(maxBytes)}`));
      chunks.push(chunk);
      IN_FLIGHT.add(holder, chunk.length);
    };
    stream.on('error', fail).on('data', keep);
    stream.on('end', () => {
      IN_FLIGHT.release(holder);
      const all = chunks.splice(0);
      resolve(all.length === 1 && all[0] ? all[0] : Buffer.concat(all));
    });
  });
}
