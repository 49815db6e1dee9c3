import { decodePieces, decodeText } from '../../core/node/text.ts';
import { GIB } from '../../core/node/units.ts';
import { CRASH_REACH, DUMP_HEADER } from '../../core/profile/goroutine-dump.ts';
import { MAX_FILE_BYTES } from '../../core/profile/limits.ts';
import { readLogLine } from '../../core/profile/log-line.ts';

/** The journal of a node keeps 4 GiB at most by default. A pipe that never ends must be given up on. */
const MAX_LOG_BYTES = 4 * GIB;

/** The reader of dumps takes a line of dots for lines that were left out. */
const CUT_MARK = Buffer.from('\n...\n');

/**
 * For a log that is over the limit of a file: the stretch of that length which starts just before
 * its first goroutine dump. Null if it is no log, or has no dump. `head` is what has been read.
 */
export async function dumpInLongLog(
  head: readonly Buffer[],
  rest: AsyncIterable<Buffer>,
  knownBytes: number,
): Promise<Buffer | null> {
  const firstLines = decodeText(head[0] ?? Buffer.of()).split('\n', 20);
  const isLog = firstLines.some((line) => readLogLine(line).writer ?? /^[IWEF]\d{4} /.test(line));
  if (!isLog || knownBytes > MAX_LOG_BYTES) return null;

  let before = '';
  let [skipped, size] = [0, 0];
  const found: Buffer[] = [];
  for await (const piece of decodePieces(joined(head, rest))) {
    const text = found.length > 0 ? piece : before + piece;
    if (found.length > 0 || (text.includes('goroutine ') && DUMP_HEADER.test(text))) {
      size += Buffer.byteLength(text);
      if (size + CUT_MARK.length > MAX_FILE_BYTES) return Buffer.concat([...found, CUT_MARK]);
      found.push(Buffer.from(text));
      continue;
    }
    before = text.slice(-CRASH_REACH);
    skipped += piece.length;
    if (skipped > MAX_LOG_BYTES) return null;
  }
  return found.length > 0 ? Buffer.concat(found) : null;
}

async function* joined(
  head: readonly Buffer[],
  rest: AsyncIterable<Buffer>,
): AsyncGenerator<Buffer> {
  yield* head;
  yield* rest;
}
