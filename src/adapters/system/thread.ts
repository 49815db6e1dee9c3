import { Worker } from 'node:worker_threads';
import { type Attempt, ProblemError } from '../../model/problem.ts';
import { MINUTE_MS, formatDuration } from '../../model/units.ts';

/** A task that never ended would hold up all the others. */
const DEADLINE_MS = MINUTE_MS;

/** A task that needs more is ended, and the process goes on. The largest file within the limits takes less. */
const HEAP_MIB = 384;

let queue: Promise<unknown> = Promise.resolve();

/**
 * Runs a module in a thread, which must answer its `workerData` with one `Attempt`. Threads run one
 * at a time and end with their task, since each holds 50 MiB or more while it lives.
 */
export function runInThread<T>(entry: URL, task: unknown, deadlineMs = DEADLINE_MS): Promise<T> {
  const result = queue.then(() => runNow<T>(entry, task, deadlineMs));
  queue = result.catch(() => undefined);
  return result;
}

function runNow<T>(entry: URL, task: unknown, deadlineMs: number): Promise<T> {
  return new Promise((resolve, reject) => {
    const worker = new Worker(entry, {
      workerData: task,
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MIB },
    });
    const deadline = setTimeout(() => {
      reject(new Error(`the worker did not finish within ${formatDuration(deadlineMs)}`));
      void worker.terminate();
    }, deadlineMs);
    worker
      .once('message', (answer: Attempt<T>) =>
        answer.ok ? resolve(answer.value) : reject(new ProblemError(answer.problem)),
      )
      .once('error', reject)
      .once('exit', () => {
        clearTimeout(deadline);
        reject(new Error('the worker ended without an answer'));
      });
  });
}
