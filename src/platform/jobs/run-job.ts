import type { Job } from './jobs.ts';
import type { Log } from '../system/log-port.ts';

/** One run. Its failure is logged and goes no further: the next run starts from the store again. */
export async function runJob(job: Job, signal: AbortSignal, log: Log): Promise<void> {
  try {
    await job.run(signal);
  } catch (error) {
    if (signal.aborted) log.debug({ job: job.name, err: error }, 'A job was interrupted');
    else log.error({ job: job.name, err: error }, 'A job failed');
  }
}
