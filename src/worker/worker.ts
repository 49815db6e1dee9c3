import { parentPort, workerData } from 'node:worker_threads';
import { attempt } from '../problem.ts';
import type { Task } from './off-thread.ts';

async function perform(task: Task): Promise<unknown> {
  return task.kind === 'decode'
    ? (await import('../profile/decode.ts')).decodeProfile(task.bytes)
    : (await import('../report/report.ts')).buildReport(task.input);
}

parentPort?.postMessage(await attempt(perform(workerData as Task)));
