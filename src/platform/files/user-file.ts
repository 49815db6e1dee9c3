import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { messageOf, ProblemError } from '../../core/node/problem.ts';
import { MAX_FILE_BYTES } from '../../core/profile/limits.ts';
import { dumpInLongLog } from './long-log.ts';

export const STANDARD_INPUT = '-';

/** Reads a file or a pipe, up to just past the limit that `unpack` then enforces. */
export function readUserFile(path: string): Promise<Uint8Array> {
  return reading(path, async () => {
    const isInput = path === STANDARD_INPUT;
    const stream = isInput ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 });
    const pieces = stream[Symbol.asyncIterator]() as AsyncIterableIterator<Buffer>;
    const head: Buffer[] = [];
    for (let size = 0; size <= MAX_FILE_BYTES; size += head.at(-1)?.length ?? 0) {
      const next = await pieces.next();
      if (next.done) return Buffer.concat(head);
      head.push(next.value);
    }
    const dump = await dumpInLongLog(head, pieces, isInput ? 0 : (await stat(path)).size);
    stream.destroy();
    return dump ?? Buffer.concat(head);
  });
}

const REASONS = new Map([
  ['ENOENT', 'there is no such file or folder'],
  ['EACCES', 'permission is denied'],
  ['EISDIR', 'it is a folder, and a file is needed'],
]);

/** Says in plain words why the file system refuses a path. */
export async function reading<T>(path: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    const reason = REASONS.get((error as NodeJS.ErrnoException).code ?? '') ?? messageOf(error);
    const cause = `Cannot read \`${path}\`: ${reason}.`;
    throw new ProblemError(
      { code: 'file-unreadable', cause, next: 'Check the path.' },
      { cause: error },
    );
  }
}

/** Names the file in any problem that its content causes. */
export function within<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw naming(path, error);
  }
}

export function naming(path: string, error: unknown): unknown {
  if (!(error instanceof ProblemError)) return error;
  const { problem } = error;
  return new ProblemError({ ...problem, cause: `\`${path}\`: ${problem.cause}` }, { cause: error });
}
