import { execFile, type ExecFileException } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { deserialize, serialize } from 'node:v8';
import { pickBy } from 'es-toolkit/object';
import pLimit from 'p-limit';
import { type Attempt, type Problem, ProblemError, problemOf } from '../../core/node/problem.ts';
import { formatDuration, KIB, MIB, MINUTE_MS } from '../../core/node/units.ts';
import { PACKAGE_ROOT } from './package-root.ts';

// The built file even when this runs from src/, since Node 20 cannot run TypeScript.
export const WORKER = new URL('dist/worker.js', PACKAGE_ROOT);

/** A task that never ended would hold up all the others. */
const DEADLINE_MS = MINUTE_MS;
const HEAP_FLAGS = ['--max-old-space-size=384', '--max-semi-space-size=4'];
/** Buffers and long strings lie outside the heap. This fits beside the bot in the chart's 1 GiB. */
const MAX_RSS_BYTES = 640 * MIB;
/** When a container passes its limit, the kernel kills every process in it. */
const HEADROOM_BYTES = 32 * MIB;
const WATCH_EVERY_MS = 20;
/** The answer is unpacked in the bot's own heap. */
const MAX_ANSWER_BYTES = 32 * MIB;
/** A task needs none of the bot's secrets, and no NODE_OPTIONS. */
const INHERITED = /^(PATH|LD_LIBRARY_PATH|TZ|LANG|LC_\w+)$/;

const SEND_LESS =
  'If you sent files, send fewer or smaller ones, or run `kubelet-check analyze` in a terminal.';
const OUT_OF_MEMORY: Problem = {
  code: 'out-of-memory',
  cause: 'That takes more memory than the bot can spare, so it was given up.',
  next: SEND_LESS,
};

const oneAtATime = pLimit(1);

/**
 * Runs a module that reads a task from its standard input and writes one `Attempt`, both in V8's
 * format. It gets a process of its own, one at a time: a thread that runs out of memory can abort
 * the whole bot, and `--max-old-space-size` overrides a thread's limit.
 */
export function runApart<T>(entry: URL, task: unknown, deadlineMs = DEADLINE_MS): Promise<T> {
  return oneAtATime(async () => {
    const answer = deserialize(await runNow(entry, serialize(task), deadlineMs)) as Attempt<T>;
    if (answer.ok) return answer.value;
    throw new ProblemError(answer.problem);
  });
}

function runNow(entry: URL, input: Buffer, deadlineMs: number): Promise<Buffer> {
  const env = pickBy(process.env, (_, name) => INHERITED.test(String(name)));
  return new Promise((resolve, reject) => {
    let isTooLarge = false;
    const child = execFile(
      process.execPath,
      [...HEAP_FLAGS, fileURLToPath(entry)],
      {
        env,
        encoding: 'buffer',
        maxBuffer: MAX_ANSWER_BYTES,
        timeout: deadlineMs,
        killSignal: 'SIGKILL',
      },
      (error, stdout, stderr) => {
        clearInterval(watch);
        if (!error) resolve(stdout);
        else
          reject(
            new ProblemError(isTooLarge ? OUT_OF_MEMORY : failureOf(error, stderr, deadlineMs)),
          );
      },
    );
    const killIfTooLarge = (bytes: number): void => {
      if (bytes > roomBytes()) isTooLarge = child.kill('SIGKILL') || isTooLarge;
    };
    const watch = setInterval(() => void rssOf(child.pid).then(killIfTooLarge), WATCH_EVERY_MS);
    // A process that dies before it has read its task is reported above.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

function roomBytes(): number {
  const limit = process.constrainedMemory() || Infinity;
  return Math.min(MAX_RSS_BYTES, limit - process.memoryUsage.rss() - HEADROOM_BYTES);
}

/** Without the program's own pages, which it shares with the bot. 0 where there is no `/proc`. */
async function rssOf(pid: number | undefined): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '');
  return Number(/^RssAnon:\s+(\d+)/m.exec(status)?.[1] ?? 0) * KIB;
}

function failureOf(error: ExecFileException, stderr: Buffer, deadlineMs: number): Problem {
  if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') return OUT_OF_MEMORY;
  if (error.killed) {
    const cause = `That did not finish within ${formatDuration(deadlineMs)}, so it was given up.`;
    return { code: 'too-slow', cause, next: SEND_LESS };
  }
  // The kernel kills without a word, and V8 says why it aborts.
  if (error.signal === 'SIGKILL' || /out of memory|invalid size/.test(stderr.toString()))
    return OUT_OF_MEMORY;
  return problemOf(`the worker ended with ${error.signal ?? error.code}`);
}
