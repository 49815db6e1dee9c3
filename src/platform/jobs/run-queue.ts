import { randomUUID } from 'node:crypto';
import { DelayedError, type Job as BullJob, Queue, WaitingError, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import pTimeout from 'p-timeout';
import { SECOND_MS } from '../../core/node/units.ts';
import { KEY_PREFIX, REDIS_TIMEOUT_MS } from '../store/redis-connection.ts';
import { SYSTEM_CLOCK } from '../system/clock.ts';
import type { Log } from '../system/log.ts';
import type { Job } from './jobs.ts';
import { HEAVY_AT_ONCE, outlastsSlot, runJob } from './run-job.ts';

/** How long a replica may be silent before its runs go to another. */
const TAKEOVER_MS = 10 * SECOND_MS;
const HAND_BACK_MS = 300;
/** About five minutes. A replica that has not taken the run by then is connected, but frozen. */
const MAX_HAND_BACKS = 1000;
const POLL_MS = 100;
/** A worker fills all its slots before it starts a run, and renews no lock meanwhile. So it has few. */
const LIGHT_FETCHED_AT_ONCE = 8;

interface RunData {
  /** The replicas that have tried the run and handed it back. */
  readonly triedBy: readonly string[];
}
type Run = BullJob<RunData>;

interface ActiveRun {
  readonly id: string | undefined;
  readonly stop: AbortController;
  readonly ended: Promise<void>;
}

export interface RunQueueParts {
  readonly redis: Redis;
  readonly log: Log;
  readonly onError: (error: unknown) => void;
}

/**
 * One BullMQ queue of runs, and this replica's worker on it. Runs are deduplicated by the job's name,
 * so a job has one at a time. BullMQ locks it, and gives it to another replica if this one dies.
 */
export class RunQueue {
  readonly #replica = randomUUID();
  readonly #jobsByName: ReadonlyMap<string, Job>;
  readonly #parts: RunQueueParts;
  readonly #queue: Queue<RunData>;
  readonly #worker: Worker<RunData>;
  readonly #activeByName = new Map<string, ActiveRun>();
  readonly #processing = new Set<Promise<void>>();
  #isStopping = false;

  constructor(kind: 'light' | 'heavy', jobs: readonly Job[], parts: RunQueueParts) {
    const own = jobs.filter(({ isHeavy = false }) => isHeavy === (kind === 'heavy'));
    this.#jobsByName = new Map(own.map((job) => [job.name, job]));
    this.#parts = parts;
    const where = { connection: parts.redis, prefix: KEY_PREFIX };
    this.#queue = new Queue(kind, { ...where, streams: { events: { maxLen: 100 } } });
    this.#worker = new Worker(kind, (run) => this.#track(this.#process(run)), {
      ...where,
      name: this.#replica,
      // A replica takes a heavy run only when it has a slot free, which is what spreads them evenly.
      concurrency: kind === 'heavy' ? HEAVY_AT_ONCE : LIGHT_FETCHED_AT_ONCE,
      lockDuration: TAKEOVER_MS,
      lockRenewTime: TAKEOVER_MS / 4,
      stalledInterval: SECOND_MS,
      maxStalledCount: 3,
      runRetryDelay: SECOND_MS,
    });
    this.#worker.on('lockRenewalFailed', (ids) => this.#abortRuns(ids));
    this.#worker.on('error', parts.onError);
    this.#queue.on('error', parts.onError);
  }

  has(name: string): boolean {
    return this.#jobsByName.has(name);
  }

  /** While the job is running, the request is dropped unless it is for `afterCurrent`. */
  add(name: string, { afterCurrent = false } = {}): Promise<Run> {
    // `reschedule` frees a run that was handed back while the clock was ahead.
    const deduplication = { id: idOf(name), keepLastIfActive: afterCurrent, reschedule: true };
    const options = { deduplication, removeOnComplete: true, removeOnFail: true };
    return this.#queue.add(name, { triedBy: [] }, options);
  }

  /** Throws if Redis stops answering. */
  async addAndWait(name: string): Promise<void> {
    const limit = { milliseconds: REDIS_TIMEOUT_MS };
    const { id } = await pTimeout(this.add(name), limit);
    do await SYSTEM_CLOCK.sleep(POLL_MS);
    while (
      !this.#isStopping &&
      (await pTimeout(this.#queue.getDeduplicationJobId(idOf(name)), limit)) === id
    );
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    const briefly = { milliseconds: SECOND_MS, message: false } as const;
    // By force, since a gentle close waits for Redis. It comes first so that this replica is not
    // the one that is woken for the runs it hands back.
    await pTimeout(this.#worker.close(true), briefly);
    const active = [...this.#activeByName.values()];
    for (const { stop } of active) stop.abort();
    await Promise.all(active.map(({ ended }) => ended));
    // What cannot be handed back in time is taken over, as after a crash.
    await pTimeout(Promise.allSettled(this.#processing), briefly);
    await pTimeout(this.#queue.close(), briefly);
  }

  #track(processing: Promise<void>): Promise<void> {
    this.#processing.add(processing);
    return processing.finally(() => this.#processing.delete(processing));
  }

  async #process(run: Run): Promise<void> {
    const job = this.#jobsByName.get(run.name);
    let isHandedBack = false;
    const handBack = async (): Promise<boolean> => (isHandedBack = await this.#canAnotherTry(run));
    // Only replicas with other settings have a job that this one lacks.
    if (!job || run.data.triedBy.includes(this.#replica)) await handBack();
    if (job && !isHandedBack) await this.#runAlone(job, run, handBack);

    if (this.#isStopping) {
      await run.moveToWait(run.token);
      throw new WaitingError();
    }
    if (isHandedBack) {
      await run.updateData({ triedBy: [...new Set([...run.data.triedBy, this.#replica])] });
      // The jitter keeps one replica from being first in line every time.
      const delayMs = Math.round(HAND_BACK_MS * (0.5 + Math.random()));
      await run.moveToDelayed(Date.now() + delayMs, run.token);
      throw new DelayedError();
    }
  }

  async #runAlone(job: Job, run: Run, handBack: () => Promise<boolean>): Promise<void> {
    // A run of this job is still going here if its lock was lost, as when Redis is emptied.
    const earlier = this.#activeByName.get(job.name);
    earlier?.stop.abort();
    const stop = new AbortController();
    const start = async (): Promise<void> => {
      await earlier?.ended;
      if (!this.#isStopping) await runJob(job, stop.signal, handBack, this.#parts.log);
    };
    const active = { id: run.id, stop, ended: start() };
    this.#activeByName.set(job.name, active);
    if (!job.isHeavy || (await outlastsSlot(active.ended)))
      await this.#inExtraSlot(job, active.ended);
    if (this.#activeByName.get(job.name) === active) this.#activeByName.delete(job.name);
  }

  /** BullMQ counts every active run, so one that must hold up no other is given a slot of its own. */
  async #inExtraSlot(job: Job, running: Promise<void>): Promise<void> {
    this.#worker.concurrency++;
    if (job.isHeavy) {
      // By now the worker waits for a run to end, and notices the new slot only if it is resumed.
      await this.#worker.pause(true);
      this.#worker.resume().catch(this.#parts.onError);
    }
    await running;
    this.#worker.concurrency--;
  }

  #abortRuns(ids: readonly (string | undefined)[]): void {
    for (const { id, stop } of this.#activeByName.values()) if (ids.includes(id)) stop.abort();
  }

  /** False where Redis does not list its clients, since BullMQ then knows of no other worker. */
  async #canAnotherTry({ data, attemptsStarted }: Run): Promise<boolean> {
    if (attemptsStarted >= MAX_HAND_BACKS) return false;
    const tried = [...data.triedBy, this.#replica];
    const database = String(this.#parts.redis.options.db);
    const listing = pTimeout(this.#queue.getWorkers(), { milliseconds: REDIS_TIMEOUT_MS });
    const workers = await listing.catch(() => []);
    return workers.some(
      ({ db, rawname }) => db === database && !tried.some((replica) => rawname?.endsWith(replica)),
    );
  }
}

/** BullMQ gives colons in an id a meaning. */
function idOf(jobName: string): string {
  return encodeURIComponent(jobName);
}
