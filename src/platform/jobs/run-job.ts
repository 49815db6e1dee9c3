import { performance } from 'node:perf_hooks';
import pTimeout from 'p-timeout';
import { SECOND_MS } from '../../core/node/units.ts';
import type { Log } from '../system/log.ts';
import type { HandBack, Job } from './jobs.ts';

export const HEAVY_AT_ONCE = 3;
/** A heavy run that waits this long goes on but frees its slot, so a cluster that hangs delays no other. */
const SLOT_MS = 5 * SECOND_MS;
/** Above this share of the time, runs are slow because the process is busy, and more would slow them all. */
const BUSY_LOOP = 0.5;

/** Node runs a timer that is longer than this after 1 ms. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** One run. Its failure is logged and goes no further: the next run starts from the store again. */
export async function runJob(
  job: Job,
  signal: AbortSignal,
  handBack: HandBack,
  log: Log,
): Promise<void> {
  try {
    await job.run(signal, handBack);
  } catch (error) {
    if (signal.aborted) log.debug({ job: job.name, err: error }, 'A job was interrupted');
    else log.error({ job: job.name, err: error }, 'A job failed');
  }
}

/** Waits until a heavy run has ended or lost its slot, and says whether it is still going. */
export async function outlastsSlot(run: Promise<void>): Promise<boolean> {
  const ended = run.then(() => true);
  for (;;) {
    const before = performance.eventLoopUtilization();
    if (await pTimeout(ended, { milliseconds: SLOT_MS, message: false })) return false;
    if (performance.eventLoopUtilization(before).utilization < BUSY_LOOP) return true;
  }
}
