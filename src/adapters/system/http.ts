import http, { type IncomingHttpHeaders } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { KIB, MIB, formatBytes } from '../../model/units.ts';

export interface HttpAnswer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

const MAX_BODY_BYTES = 64 * MIB;
const inflate = promisify(gunzip);

/** One request, with a gzipped answer inflated. Redirects are not followed. */
export async function send(url: URL, options: RequestOptions, body?: string): Promise<HttpAnswer> {
  const answer = await exchange(url, options, body);
  if (answer.headers['content-encoding'] !== 'gzip') return answer;
  // A chunk that holds a whole metrics page makes it one trip to the thread pool.
  const limits = { maxOutputLength: MAX_BODY_BYTES, chunkSize: 256 * KIB };
  return { ...answer, body: await inflate(answer.body, limits) };
}

function exchange(url: URL, options: RequestOptions, body?: string): Promise<HttpAnswer> {
  return new Promise((resolve, reject) => {
    let answered = false;
    const request = (url.protocol === 'http:' ? http : https).request(url, options, (response) => {
      answered = true;
      const chunks: Buffer[] = [];
      let size = 0;
      response.on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > MAX_BODY_BYTES) {
          response.destroy(new Error(`the answer is over ${formatBytes(MAX_BODY_BYTES)}`));
        }
      });
      response.on('error', reject);
      response.on('end', () => {
        const { statusCode: status = 0, headers } = response;
        resolve({ status, headers, body: Buffer.concat(chunks, size) });
      });
    });
    request.on('error', (error: NodeJS.ErrnoException) => {
      // The server closed an idle connection just as it was reused. Each try uses one of them up.
      const stale = !answered && request.reusedSocket && error.code === 'ECONNRESET';
      if (stale && !options.signal?.aborted) resolve(exchange(url, options, body));
      else reject(error);
    });
    request.end(body);
  });
}
