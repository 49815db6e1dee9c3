import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { MessageChannel } from 'node:worker_threads';
import { gunzipSync } from 'node:zlib';
import { sum } from 'es-toolkit/math';
import { KIB, MIB, formatBytes } from '../../core/node/units.ts';
import { ownTurn } from './event-loop.ts';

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
/** The answers that are being read, from every cluster and every Prometheus, with their bytes so far. */
const IN_FLIGHT = new Map<IncomingMessage, number>();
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
  // Three sweeps can get a hundred pages at once, and a command must not wait for them all.
  await ownTurn();
  // Gzip ends with the inflated size. A chunk with a byte to spare is filled once and never copied.
  const statedBytes = bytes.length < 4 ? 0 : bytes.readUInt32LE(bytes.length - 4);
  const chunkSize = Math.max(KIB, Math.min(statedBytes, maxBytes) + 1);
  try {
    // Not on the thread pool, which costs more than a page takes, and would hold many pages at once.
    return gunzipSync(bytes, { chunkSize, maxOutputLength: maxBytes });
  } catch (error) {
    throw error instanceof RangeError ? over(maxBytes) : error;
  }
}

/** Memory that is sent to a closed port is freed at once. Node 20 has no `ArrayBuffer.transfer` to do that. */
const { port1: NOWHERE } = new MessageChannel();
NOWHERE.close();

/**
 * Reads an answer's body and frees it, so `read` must keep no view of it. A sweep of 5,000 nodes
 * inflates a gigabyte, and V8 would run a full collection for every 64 MiB of that.
 */
export function consume<T>(body: Buffer, read: (body: Buffer) => T): T {
  try {
    return read(body);
  } finally {
    const memory = body.buffer as ArrayBuffer;
    // Small buffers are slices of a pool that others use too.
    if (memory.byteLength > Buffer.poolSize) NOWHERE.postMessage(null, [memory]);
  }
}

function over(maxBytes: number): AnswerTooLarge {
  return new AnswerTooLarge(`it is over ${formatBytes(maxBytes)}`);
}

/** Stops an answer before it has taken the memory. */
function collect(answer: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    answer.on('error', reject).on('close', () => IN_FLIGHT.delete(answer));
    answer.on('end', () => resolve(Buffer.concat(chunks.splice(0))));
    answer.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      const size = (IN_FLIGHT.get(answer) ?? 0) + chunk.length;
      IN_FLIGHT.set(answer, size);
      if (size > maxBytes) drop(answer, over(maxBytes));
      // Nobody waits for room, so a slow and huge answer cannot make small ones time out.
      while (sum([...IN_FLIGHT.values()]) > MAX_BYTES_IN_FLIGHT) {
        const [largest] = [...IN_FLIGHT].reduce((a, b) => (b[1] > a[1] ? b : a));
        drop(largest, new AnswerTooLarge(CROWDED));
      }
    });
  });
}

function drop(answer: IncomingMessage, reason: AnswerTooLarge): void {
  IN_FLIGHT.delete(answer);
  answer.removeAllListeners('data').emit('error', reason);
  answer.destroy();
}
