import { Worker } from 'node:worker_threads';
import { type Attempt, ProblemError } from '../problem.ts';
import { decodeProfile } from '../profile/decode.ts';
import type { Profile } from '../profile/profile.ts';
import type { Report, buildReport } from '../report/report.ts';
import { KIB } from '../units.ts';

type ReportInput = Parameters<typeof buildReport>[0];

export type Task =
  | { readonly kind: 'decode'; readonly bytes: Uint8Array }
  | { readonly kind: 'report'; readonly input: ReportInput };

// Node 20 cannot start a thread on TypeScript. This finds the built file from src/ and dist/ alike.
const ENTRY = new URL('../../dist/worker/worker.js', import.meta.url);

/** Below this, starting a thread costs more than the decoding that it would take off the loop. */
const SMALL_PROFILE_BYTES = 256 * KIB;

export async function decodeWithoutBlocking(bytes: Uint8Array): Promise<Profile> {
  return bytes.length < SMALL_PROFILE_BYTES ? decodeProfile(bytes) : run({ kind: 'decode', bytes });
}

export function buildReportWithoutBlocking(input: ReportInput): Promise<Report> {
  return run({ kind: 'report', input });
}

let queue: Promise<unknown> = Promise.resolve();

/** One thread at a time, which ends with its task: each holds 50 MiB or more while it lives. */
function run<T>(task: Task): Promise<T> {
  const result = queue.then(
    () =>
      new Promise<T>((resolve, reject) => {
        new Worker(ENTRY, { workerData: task, execArgv: [] })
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
