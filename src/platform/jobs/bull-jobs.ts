import { setMaxListeners } from 'node:events';
import { DelayedError, type Job as Delivery, Worker } from 'bullmq';
import { Redis, type RedisOptions } from 'ioredis';
import { messageOf } from '../../core/node/problem.ts';
import { KIB, SECOND_MS } from '../../core/node/units.ts';
import type { Job, Jobs } from './jobs.ts';
import type { Log } from '../system/log-port.ts';
import { withLease } from '../store/lease.ts';
import { KEY_PREFIX, isOutOfMemory } from '../store/redis-connection.ts';
import type { Store } from '../store/store.ts';
import { SYSTEM_CLOCK } from '../system/clock.ts';
import { JobQueue, QUEUE_NAME, schedulerIdOf } from './job-queue.ts';
import { runJob } from './run-job.ts';

/** How long a replica may be silent before its runs go to another. */
const TAKEOVER_MS = 10 * SECOND_MS;
const UPKEEP_MS = 5 * SECOND_MS;
const HAND_BACK_MS = 200;
/** A delivery that was refused this often belongs to a job that no replica has any more. */
const MAX_REFUSALS = 25;
/** More than any one of BullMQ's commands needs. */
const ROOM_BYTES = 64 * KIB;

/** Jobs spread over replicas by BullMQ. While Redis is down nothing runs, and nothing fails. */
export class BullJobs implements Jobs {
  readonly #connection: RedisOptions;
  readonly #store: Store;
  readonly #log: Log;
  #replica: Replica | null = null;
  #stopped: Promise<void> | null = null;

  constructor(connection: RedisOptions, store: Store, log: Log) {
    this.#connection = connection;
    this.#store = store;
    this.#log = log;
  }

  async start(jobs: readonly Job[]): Promise<void> {
    if (this.#stopped) return;
    this.#replica = new Replica(jobs, this.#connection, this.#store, this.#log);
  }

  nudge(name: string): void {
    if (!this.#stopped) this.#replica?.nudge(name);
  }

  stop(): Promise<void> {
    return (this.#stopped ??= this.#replica?.stop() ?? Promise.resolve());
  }
}

class Replica {
  readonly #jobs: readonly Job[];
  readonly #store: Store;
  readonly #log: Log;
  readonly #redis: Redis;
  readonly #queue: JobQueue;
  readonly #worker: Worker;
  readonly #stopping = new AbortController();
  readonly #runByName = new Map<string, Promise<boolean>>();
  readonly #deliveries = new Set<Promise<void>>();

  constructor(jobs: readonly Job[], connection: RedisOptions, store: Store, log: Log) {
    this.#jobs = jobs;
    this.#store = store;
    this.#log = log;
    setMaxListeners(0, this.#stopping.signal);
    // Unlike the store's commands, BullMQ's wait for Redis to return.
    this.#redis = new Redis({
      ...connection,
      maxRetriesPerRequest: null,
      // Longer than BullMQ ever blocks.
      socketTimeout: 30 * SECOND_MS,
      disconnectTimeout: 0,
    });
    this.#redis.on('error', this.#report);
    this.#queue = new JobQueue(this.#redis, this.#report);
    this.#worker = new Worker(QUEUE_NAME, (delivery) => this.#track(this.#handle(delivery)), {
      connection: this.#redis,
      prefix: KEY_PREFIX,
      // Room for every job at once and for ticks, so that a long run holds up no other.
      concurrency: jobs.length + 8,
      lockDuration: TAKEOVER_MS,
      lockRenewTime: TAKEOVER_MS / 4,
      stalledInterval: SECOND_MS,
      maxStalledCount: 3,
      runRetryDelay: SECOND_MS,
    });
    this.#worker.on('error', this.#report);
    void this.#keepSchedules();
  }

  nudge(name: string): void {
    if (this.#redis.status !== 'ready' || !this.#jobs.some((job) => job.name === name)) return;
    this.#queue.requestRun(name, { afterCurrent: true }).catch(this.#report);
  }

  async stop(): Promise<void> {
    // By force, since a gentle close waits for Redis. It comes first so that this replica is not
    // the one that is woken for the runs it hands back.
    await within(SECOND_MS, this.#worker.close(true));
    this.#stopping.abort();
    await Promise.allSettled(this.#runByName.values());
    // What cannot be handed back in time is taken over, as after a crash.
    await within(SECOND_MS, Promise.allSettled(this.#deliveries));
    await within(SECOND_MS, this.#queue.close());
    this.#redis.disconnect();
  }

  /** The store reports an outage, once. */
  readonly #report = (error: unknown): void => {
    const expected = this.#redis.status !== 'ready' || this.#stopping.signal.aborted;
    this.#log[expected ? 'debug' : 'warn']({ reason: messageOf(error) }, 'The job queue failed');
    if (isOutOfMemory(error)) void this.#makeRoom();
  };

  /** BullMQ writes past the store, which makes room only when a write of its own is refused. */
  async #makeRoom(): Promise<void> {
    await this.#store.set('room-for-jobs', ' '.repeat(ROOM_BYTES), 1).catch(() => undefined);
  }

  async #keepSchedules(): Promise<void> {
    const { signal } = this.#stopping;
    const due = new Set(this.#jobs);
    while (!signal.aborted) {
      try {
        await this.#queue.recallFromFuture(this.#jobs);
        for (const job of await this.#queue.mendSchedules(this.#jobs)) due.add(job);
        await Promise.all([...due].map((job) => this.#queue.requestRun(job.name)));
        due.clear();
      } catch (error) {
        this.#report(error);
      }
      await SYSTEM_CLOCK.sleep(UPKEEP_MS, signal);
    }
  }

  #track(handling: Promise<void>): Promise<void> {
    this.#deliveries.add(handling);
    return handling.finally(() => this.#deliveries.delete(handling));
  }

  async #handle(delivery: Delivery): Promise<void> {
    const schedulerId = delivery.repeatJobKey;
    const job = this.#jobs.find((known) =>
      schedulerId ? schedulerIdOf(known) === schedulerId : known.name === delivery.name,
    );
    if (job === undefined) return this.#refuse(delivery);
    if (schedulerId) return this.#queue.requestRun(job.name);
    if (job.isBusy?.() || !(await this.#runAlone(job))) return handBack(delivery);
  }

  /** Replicas differ during an upgrade. One that does have the job puts its scheduler back. */
  async #refuse(delivery: Delivery): Promise<void> {
    if (delivery.attemptsStarted < MAX_REFUSALS) return handBack(delivery);
    if (delivery.repeatJobKey) await this.#queue.removeSchedule(delivery.repeatJobKey);
  }

  /**
   * Says whether the job ran to its end. BullMQ alone would run it twice when a replica is cut off
   * from Redis: the lease stops that replica before another may begin.
   */
  async #runAlone(job: Job): Promise<boolean> {
    if (this.#runByName.has(job.name)) return false;
    let finished = false;
    const work = async (signal: AbortSignal): Promise<void> => {
      await runJob(job, signal, this.#log);
      finished = !signal.aborted;
    };
    const options = { ttlMs: TAKEOVER_MS, signal: this.#stopping.signal };
    const run = withLease(this.#store, `job:${job.name}`, work, options);
    this.#runByName.set(job.name, run);
    await run.catch(this.#report);
    this.#runByName.delete(job.name);
    return finished;
  }
}

/** The jitter keeps one replica from being first in line every time. */
async function handBack(delivery: Delivery): Promise<never> {
  const delayMs = Math.round(HAND_BACK_MS * (0.5 + Math.random()));
  await delivery.moveToDelayed(Date.now() + delayMs, delivery.token);
  throw new DelayedError();
}

async function within(ms: number, work: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  await Promise.race([work, SYSTEM_CLOCK.sleep(ms, done.signal)]);
  done.abort();
}
