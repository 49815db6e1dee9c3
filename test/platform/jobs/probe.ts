import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { openJobs } from '../../../src/platform/jobs/open-jobs.ts';
import { SILENT_LOG } from '../../../src/platform/system/log.ts';
import { HOUR_MS } from '../../../src/core/node/units.ts';
import type { Job } from '../../../src/platform/jobs/jobs.ts';
import type { startBackend } from '../../support/stores.ts';

/** A job that counts its runs. With `hold`, each lasts until `release` or its signal. */
export function probe(name: string, { everyMs = HOUR_MS, hold = false } = {}) {
  let release = () => {};
  const job = {
    name,
    everyMs,
    started: 0,
    running: 0,
    mostAtOnce: 0,
    aborted: 0,
    release: () => release(),
    async run(signal: AbortSignal) {
      job.started++;
      job.mostAtOnce = Math.max(job.mostAtOnce, ++job.running);
      if (hold) {
        await Promise.race([new Promise<void>((done) => (release = done)), once(signal, 'abort')]);
      }
      await new Promise((done) => setTimeout(done, 20));
      if (signal.aborted) job.aborted++;
      job.running--;
    },
  };
  return job;
}

/** Waits for a job with a short interval to run some more: the proof that time has passed. */
export async function moreRuns(job: { started: number }, count: number) {
  const target = job.started + count;
  await expect.poll(() => job.started).toBeGreaterThanOrEqual(target);
}

export async function startReplica(
  backend: Awaited<ReturnType<typeof startBackend>>,
  list: Job[],
  log = SILENT_LOG,
) {
  const jobs = await openJobs(backend.config, await backend.open(), log);
  onTestFinished(() => jobs.stop());
  await jobs.start(list);
  return jobs;
}
