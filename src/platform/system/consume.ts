import { MessageChannel } from 'node:worker_threads';

/** Memory that is transferred to a closed port is freed at once. Node 20 has no other way to do it. */
const { port1: nowhere } = new MessageChannel();
nowhere.close();

/**
 * Reads an answer's body and frees it, so `read` must keep no view of it. A sweep of 5,000 nodes
 * inflates a gigabyte, and left to itself V8 would run a full collection for every 64 MiB of that.
 */
export function consume<T>(body: Buffer, read: (body: Buffer) => T): T {
  try {
    return read(body);
  } finally {
    const memory = body.buffer as ArrayBuffer;
    // Small buffers are slices of a pool that others use too.
    if (memory.byteLength > Buffer.poolSize) nowhere.postMessage(null, [memory]);
  }
}
