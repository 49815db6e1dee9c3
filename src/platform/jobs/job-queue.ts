import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { KEY_PREFIX } from '../store/redis-connection.ts';
import { isFromTheFuture } from '../../core/time/clock-jump.ts';
import { MINUTE_MS, SECOND_MS } from '../../core/node/units.ts';
import type { Job } from './jobs.ts';

export const QUEUE_NAME = 'jobs';

/** A scheduler that is this late has lost its next tick. */
const OVERDUE_MS = 30 * SECOND_MS;

/** While replicas disagree about the date, each undoes the other's schedules at most this often. */
const RECALL_EVERY_MS = 5 * MINUTE_MS;

const LEAVE_NOTHING = { removeOnComplete: true, removeOnFail: true };

/**
 * With the interval in it, replicas that disagree during an upgrade each keep their own schedule.
 * BullMQ gives colons in an id a meaning.
 */
export function schedulerIdOf({ name, everyMs }: Job): string {
  return `${encodeURIComponent(name)}/${everyMs}`;
}

/**
 * What waits in Redis. A job's scheduler makes *ticks*, and a tick or a nudge asks for a *run*.
 * Runs are deduplicated by name, so a job that takes minutes builds no backlog.
 */
export class JobQueue {
  readonly #queue: Queue;
  #recalledAtMs = -Infinity;

  constructor(redis: Redis, onError: (error: Error) => void) {
    this.#queue = new Queue(QUEUE_NAME, {
      connection: redis,
      prefix: KEY_PREFIX,
      streams: { events: { maxLen: 100 } },
    });
    this.#queue.on('error', onError);
  }

  /** While the job is running, the request is dropped unless it is for `afterCurrent`. */
  async requestRun(name: string, { afterCurrent = false } = {}): Promise<void> {
    const deduplication = { id: encodeURIComponent(name), keepLastIfActive: afterCurrent };
    await this.#queue.add(name, {}, { ...LEAVE_NOTHING, deduplication });
  }

  /** Adds the schedulers that Redis lacks, as after a restart with no data, and says whose. */
  async mendSchedules(jobs: readonly Job[]): Promise<Job[]> {
    const schedulers = await this.#queue.getJobSchedulers();
    const nextMsById = new Map(schedulers.filter(Boolean).map(({ key, next }) => [key, next]));
    const broken = jobs.filter(
      (job) => (nextMsById.get(schedulerIdOf(job)) ?? 0) < Date.now() - OVERDUE_MS,
    );
    for (const job of broken) {
      await this.#queue.upsertJobScheduler(
        schedulerIdOf(job),
        { every: job.everyMs, startDate: Date.now() + job.everyMs },
        { name: job.name, opts: LEAVE_NOTHING },
      );
    }
    return broken;
  }

  /**
   * What was put off while the clock was ahead would wait for that date. Such runs start now, and
   * such schedulers are removed, for `mendSchedules` to add anew.
   */
  async recallFromFuture(jobs: readonly Job[]): Promise<void> {
    if (performance.now() - this.#recalledAtMs < RECALL_EVERY_MS) return;
    const schedulers = (await this.#queue.getJobSchedulers()).filter(Boolean);
    const late = schedulers.filter(({ key, next = 0 }) =>
      jobs.some(
        (job) => schedulerIdOf(job) === key && isFromTheFuture(next - job.everyMs, Date.now()),
      ),
    );
    const runs = (await this.#queue.getDelayed()).filter(
      (run) => run && !run.repeatJobKey && isFromTheFuture(run.processedOn ?? 0, Date.now()),
    );
    for (const { key } of late) await this.removeSchedule(key);
    for (const run of runs) await run.promote();
    if (late.length + runs.length > 0) this.#recalledAtMs = performance.now();
  }

  async removeSchedule(schedulerId: string): Promise<void> {
    await this.#queue.removeJobScheduler(schedulerId);
  }

  close(): Promise<void> {
    return this.#queue.close();
  }
}
