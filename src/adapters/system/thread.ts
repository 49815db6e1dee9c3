import { Worker } from 'node:worker_threads';
import { type Attempt, ProblemError } from '../../model/problem.ts';

let queue: Promise<unknown> = Promise.resolve();

/**
 * Runs a module in a thread, which must answer its `workerData` with one `Attempt`. Threads run one
 * at a time and end with their task, since each holds 50 MiB or more while it lives.
 */
export function runInThread<T>(entry: URL, task: unknown): Promise<T> {
  const result = queue.then(
    () =>
      new Promise<T>((resolve, reject) => {
        new Worker(entry, { workerData: task, execArgv: [] })
          .once('message', (answer: Attempt<T>) =>
            answer.ok ? resolve(answer.value) : reject(new ProblemError(answer.problem)),
          )
          .once('error', reject)
          .once('exit', () => reject(new Error('the worker ended without an answer')));
      }),
  );
  queue = result.catch(() => undefined);
  return result;
}
