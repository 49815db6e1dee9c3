// The entry of a thread, for work that would hold the event loop for too long.
import { parentPort, workerData } from 'node:worker_threads';
import { attempt } from './model/problem.ts';
import { intern } from './profile/interned.ts';
import { MAX_PROTOBUF_BYTES } from './profile/limits.ts';
import type { ReportInput } from './services/nodes/assess.ts';

export type Task =
  | { readonly kind: 'decode'; readonly bytes: Uint8Array }
  | { readonly kind: 'report'; readonly input: ReportInput };

async function perform(task: Task): Promise<unknown> {
  if (task.kind === 'report') {
    return (await import('./present/report/report.ts')).buildReport(task.input);
  }
  const { decodeProfile } = await import('./profile/decode.ts');
  const { ungzip } = await import('./profile/unpack.ts');
  return intern(decodeProfile(ungzip(task.bytes, MAX_PROTOBUF_BYTES)));
}

parentPort?.postMessage(await attempt(perform(workerData as Task)));
