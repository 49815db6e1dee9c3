import { Redis, type RedisOptions } from 'ioredis';
import { messageOf } from '../../core/node/problem.ts';
import { KIB, SECOND_MS } from '../../core/node/units.ts';
import { isOutOfMemory, KEY_PREFIX } from '../store/redis-connection.ts';
import type { Store } from '../store/store.ts';
import type { Log } from '../system/log.ts';
import type { Job, Jobs } from './jobs.ts';
import { LONGEST_TIMER_MS } from './run-job.ts';
import { RunQueue } from './run-queue.ts';

/** More than any one of BullMQ's commands needs. */
const ROOM_BYTES = 64 * KIB;

/**
 * Jobs spread over replicas by BullMQ. While Redis is down nothing runs, and nothing fails.
 *
 * The timers are in the replicas. BullMQ's schedulers would keep dates in Redis, which are lost with
 * its data, go wrong when the clock jumps, and outlive a cluster that is taken out of the settings.
 */
export class BullJobs implements Jobs {
  readonly #connection: RedisOptions;
  readonly #store: Store;
  readonly #log: Log;
  readonly #timers: NodeJS.Timeout[] = [];
  #redis: Redis | null = null;
  #queues: readonly RunQueue[] = [];
  #stopped: Promise<void> | null = null;
  #makingRoom: Promise<void> | null = null;

  constructor(connection: RedisOptions, store: Store, log: Log) {
    this.#store = store;
    this.#log = log;
    this.#connection = connection;
  }

  async start(jobs: readonly Job[]): Promise<void> {
    if (this.#stopped) return;
    const redis = new Redis({
      ...this.#connection,
      // Unlike the store's commands, BullMQ's wait for Redis to return.
      maxRetriesPerRequest: null,
      // Longer than BullMQ ever blocks.
      socketTimeout: 30 * SECOND_MS,
      disconnectTimeout: 0,
    });
    this.#redis = redis.on('error', this.#report);
    const parts = { redis, log: this.#log, onError: this.#report };
    this.#queues = [new RunQueue('light', jobs, parts), new RunQueue('heavy', jobs, parts)];
    for (const { name, everyMs } of jobs) {
      if (everyMs === null) continue;
      const tick = (): void => void this.#tick(name, everyMs).catch(this.#report);
      this.#timers.push(setInterval(tick, Math.min(everyMs, LONGEST_TIMER_MS)));
    }
    // After an outage too, since Redis may have lost the runs that waited.
    redis.on('ready', () => {
      const timed = jobs.filter(({ everyMs }) => everyMs !== null);
      for (const { name } of timed) this.#queueOf(name)?.add(name).catch(this.#report);
    });
  }

  nudge(name: string): void {
    if (this.#redis?.status !== 'ready') return;
    this.#queueOf(name)?.add(name, { afterCurrent: true }).catch(this.#report);
  }

  async runNow(name: string): Promise<void> {
    const run = async (): Promise<void> => this.#queueOf(name)?.addAndWait(name);
    await run()
      .catch((error: unknown) =>
        isOutOfMemory(error) ? this.#makeRoom().then(run) : this.#report(error),
      )
      .catch(this.#report);
  }

  stop(): Promise<void> {
    for (const timer of this.#timers) clearInterval(timer);
    const stopping = this.#queues.map((queue) => queue.stop());
    this.#queues = [];
    return (this.#stopped ??= Promise.all(stopping).then(() => this.#redis?.disconnect()));
  }

  #queueOf(name: string): RunQueue | undefined {
    return this.#queues.find((queue) => queue.has(name));
  }

  /** Every replica ticks, and the first to do so in each interval asks for the run. */
  async #tick(name: string, everyMs: number): Promise<void> {
    if (this.#redis?.status !== 'ready') return;
    const key = `${KEY_PREFIX}:tick:${name}:${Math.floor(Date.now() / everyMs)}`;
    const isFirst = await this.#redis.set(key, '', 'PX', Math.ceil(everyMs), 'NX');
    if (isFirst) await this.#queueOf(name)?.add(name);
  }

  /** The store reports an outage, once. */
  readonly #report = (error: unknown): void => {
    const isExpected = this.#redis?.status !== 'ready' || this.#stopped !== null;
    this.#log[isExpected ? 'debug' : 'warn']({ reason: messageOf(error) }, 'The job queue failed');
    if (isOutOfMemory(error)) void this.#makeRoom();
  };

  /**
   * BullMQ writes past the store, which makes room only when a write of its own is refused. Workers
   * fail thousands of times a second meanwhile, so they share one such write.
   */
  #makeRoom(): Promise<void> {
    return (this.#makingRoom ??= this.#store
      .set('room-for-jobs', ' '.repeat(ROOM_BYTES), 1)
      .catch(() => undefined)
      .finally(() => (this.#makingRoom = null)));
  }
}
