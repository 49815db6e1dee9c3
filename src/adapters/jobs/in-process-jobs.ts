import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Job, Jobs } from '../../services/ports/jobs.ts';
import type { Log } from '../../services/ports/log.ts';
import { runJob } from './run-job.ts';

/** Node runs a timer that is longer than this after 1 ms. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class InProcessJobs implements Jobs {
  readonly #log: Log;
  readonly #loopByName = new Map<string, JobLoop>();
  #stopped = false;

  constructor(log: Log) {
    this.#log = log;
  }

  async start(jobs: readonly Job[]): Promise<void> {
    if (this.#stopped) return;
    for (const job of jobs) this.#loopByName.set(job.name, new JobLoop(job, this.#log));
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
  readonly #timer: NodeJS.Timeout;
  readonly #stopping = new AbortController();
  #running: Promise<void> | null = null;
  #wanted = false;

  constructor(job: Job, log: Log) {
    this.#job = job;
    this.#log = log;
    this.#timer = setInterval(() => this.#tick(), Math.min(job.everyMs, LONGEST_TIMER_MS));
    this.nudge();
  }

  nudge(): void {
    this.#wanted = true;
    this.#running ??= this.#runWhileWanted();
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    this.#stopping.abort();
    await this.#running;
  }

  /** Skipped during a run, so that a slow sweep is not followed at once by the next. */
  #tick(): void {
    if (this.#running === null) this.nudge();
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
