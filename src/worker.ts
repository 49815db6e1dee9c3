// The entry of a thread, for work that would hold the event loop for too long.
import { parentPort, workerData } from 'node:worker_threads';
import { attempt } from './model/problem.ts';
import type { ReportInput } from './services/nodes/assess.ts';

export type Task =
  | { readonly kind: 'decode'; readonly bytes: Uint8Array }
  | { readonly kind: 'report'; readonly input: ReportInput };

async function perform(task: Task): Promise<unknown> {
  return task.kind === 'decode'
    ? (await import('./profile/decode.ts')).decodeProfile(task.bytes)
    : (await import('./present/report/report.ts')).buildReport(task.input);
}

parentPort?.postMessage(await attempt(perform(workerData as Task)));
