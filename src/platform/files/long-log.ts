import { GIB } from '../../core/node/units.ts';
import { CRASH_REACH, DUMP_HEADER } from '../../core/profile/goroutine-dump.ts';
import { MAX_FILE_BYTES } from '../../core/profile/limits.ts';
import { readLogLine } from '../../core/profile/log-line.ts';

/** The journal of a node keeps 4 GiB at most by default. A pipe that never ends must be given up on. */
const MAX_LOG_BYTES = 4 * GIB;

/**
 * For a log that is over the limit of a file: the stretch of that length which starts just before
 * its first goroutine dump. Null if it is no log, or has no dump. `head` is what has been read.
 */
export async function dumpInLongLog(
  head: readonly Buffer[],
  rest: AsyncIterable<Buffer>,
  knownBytes: number,
): Promise<Buffer | null> {
  const firstLines = head[0]?.toString('latin1', 0, CRASH_REACH).split('\n', 20) ?? [];
  const isLog = firstLines.some((line) => readLogLine(line).writer ?? /^[IWEF]\d{4} /.test(line));
  if (!isLog || knownBytes > MAX_LOG_BYTES) return null;

  let before = Buffer.of();
  let [skipped, size] = [0, 0];
  const found: Buffer[] = [];
  for await (const piece of joined(head, rest)) {
    if (found.length > 0) {
      size += piece.length;
      if (size > MAX_FILE_BYTES) break;
      found.push(piece);
      continue;
    }
    const window = Buffer.concat([before, piece]);
    if (window.includes('goroutine ') && DUMP_HEADER.test(window.toString('latin1'))) {
      found.push(window);
      size = window.length;
    }
    before = window.subarray(-CRASH_REACH);
    skipped += piece.length;
    if (skipped > MAX_LOG_BYTES) return null;
  }
  // The reader of dumps takes a line of dots for lines that were left out.
  const end = size > MAX_FILE_BYTES ? [Buffer.from('\n...\n')] : [];
  return found.length > 0 ? Buffer.concat([...found, ...end]) : null;
}

async function* joined(
  head: readonly Buffer[],
  rest: AsyncIterable<Buffer>,
): AsyncGenerator<Buffer> {
  yield* head;
  yield* rest;
}
