import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock } from '../system/clock-port.ts';
import type { Job, Jobs } from './jobs.ts';
import type { Log } from '../system/log-port.ts';
import { runJob } from './run-job.ts';

/** Node runs a timer that is longer than this after 1 ms. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class InProcessJobs implements Jobs {
  readonly #log: Log;
  readonly #clock: Clock;
  readonly #loopByName = new Map<string, JobLoop>();
  #stopped = false;

  constructor(log: Log, clock: Clock) {
    this.#clock = clock;
    this.#log = log;
  }

  async start(jobs: readonly Job[]): Promise<void> {
    if (this.#stopped) return;
    for (const job of jobs)
      this.#loopByName.set(job.name, new JobLoop(job, this.#log, this.#clock));
  }

  nudge(name: string): void {
    this.#loopByName.get(name)?.nudge();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all([...this.#loopByName.values()].map((loop) => loop.stop()));
  }
}

class JobLoop {
  readonly #job: Job;
  readonly #log: Log;
  readonly #stopping = new AbortController();
  #running: Promise<void> | null = null;
  #wanted = false;

  constructor(job: Job, log: Log, clock: Clock) {
    this.#job = job;
    this.#log = log;
    void this.#keepTicking(clock);
    this.nudge();
  }

  nudge(): void {
    this.#wanted = true;
    this.#running ??= this.#runWhileWanted();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #keepTicking(clock: Clock): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      await clock.sleep(Math.min(this.#job.everyMs, LONGEST_TIMER_MS), signal);
      // Not during a run, so that a slow sweep is not followed at once by the next.
      if (this.#running === null && !signal.aborted) this.nudge();
    }
  }

  async #runWhileWanted(): Promise<void> {
    const { signal } = this.#stopping;
    do {
      // A job that nudges itself must not starve the event loop.
      await nextTurn();
      this.#wanted = false;
      if (!signal.aborted) await runJob(this.#job, signal, this.#log);
    } while (this.#wanted);
    this.#running = null;
  }
}
