import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Clock } from '../system/clock.ts';
import type { Log } from '../system/log.ts';
import type { Job, Jobs } from './jobs.ts';
import { HEAVY_AT_ONCE, LONGEST_TIMER_MS, outlastsSlot, runJob } from './run-job.ts';

/** The jobs of a bot that is one process. */
export class InProcessJobs implements Jobs {
  readonly #log: Log;
  readonly #clock: Clock;
  readonly #heavySlots = pLimit(HEAVY_AT_ONCE);
  readonly #loopByName = new Map<string, JobLoop>();
  #stopped = false;

  constructor(log: Log, clock: Clock) {
    this.#clock = clock;
    this.#log = log;
  }

  async start(jobs: readonly Job[]): Promise<void> {
    if (this.#stopped) return;
    for (const job of jobs) {
      const loop = new JobLoop((signal) => this.#run(job, signal));
      this.#loopByName.set(job.name, loop);
      if (job.everyMs !== null) void loop.repeat(job.everyMs, this.#clock);
    }
  }

  nudge(name: string): void {
    this.#loopByName.get(name)?.nudge();
  }

  async runNow(name: string): Promise<void> {
    await this.#loopByName.get(name)?.runUnlessRunning();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all([...this.#loopByName.values()].map((loop) => loop.stop()));
  }

  async #run(job: Job, signal: AbortSignal): Promise<void> {
    const noOtherReplica = (): Promise<boolean> => Promise.resolve(false);
    const start = async (): Promise<void> => {
      if (!signal.aborted) await runJob(job, signal, noOtherReplica, this.#log);
    };
    if (!job.isHeavy) return start();
    let run: Promise<void> | undefined;
    await this.#heavySlots(() => outlastsSlot((run = start())));
    await run;
  }
}

class JobLoop {
  readonly #run: (signal: AbortSignal) => Promise<void>;
  readonly #stopping = new AbortController();
  #running: Promise<void> | null = null;
  #wanted = false;

  constructor(run: (signal: AbortSignal) => Promise<void>) {
    this.#run = run;
  }

  async repeat(everyMs: number, clock: Clock): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      void this.runUnlessRunning();
      await clock.sleep(Math.min(everyMs, LONGEST_TIMER_MS), signal);
    }
  }

  runUnlessRunning(): Promise<void> {
    return (this.#running ??= this.#runWhileWanted());
  }

  nudge(): void {
    this.#wanted = true;
    void this.runUnlessRunning();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #runWhileWanted(): Promise<void> {
    do {
      // A job that nudges itself must not starve the event loop.
      await nextTurn();
      this.#wanted = false;
      await this.#run(this.#stopping.signal);
    } while (this.#wanted);
    this.#running = null;
  }
}
