import { createReadStream } from 'node:fs';
import { messageOf, ProblemError } from '../../model/problem.ts';
import { MAX_FILE_BYTES } from '../../profile/limits.ts';

/** Reads a file or a pipe, up to one byte past the limit that `unpack` then enforces. */
export async function readUserFile(path: string): Promise<Uint8Array> {
  try {
    const stream = createReadStream(path, { end: MAX_FILE_BYTES, highWaterMark: 1 << 20 });
    return Buffer.concat((await stream.toArray()) as Buffer[]);
  } catch (error) {
    throw unreadable(path, error);
  }
}

const REASONS = new Map([
  ['ENOENT', 'there is no such file or folder'],
  ['EACCES', 'permission is denied'],
  ['EISDIR', 'it is a folder, and a file is needed'],
]);

export function unreadable(path: string, error: unknown): ProblemError {
  const reason = REASONS.get((error as NodeJS.ErrnoException).code ?? '') ?? messageOf(error);
  return new ProblemError(
    {
      code: 'file-unreadable',
      cause: `Cannot read \`${path}\`: ${reason}.`,
      next: 'Check the path.',
    },
    { cause: error },
  );
}

/** Names the file in any problem that its content causes. */
export function within<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    const { problem } = error;
    throw new ProblemError(
      { ...problem, cause: `\`${path}\`: ${problem.cause}` },
      { cause: error },
    );
  }
}
