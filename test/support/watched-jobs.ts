import { setMaxListeners } from 'node:events';
import { DAY_MS } from '../../src/core/node/units.ts';
import type { HandBack, Job, Jobs } from '../../src/platform/jobs/jobs.ts';
import type { TestTime } from './time.ts';

/** A real job queue, of which a test can tell whether it has anything to do. */
export class WatchedJobs implements Jobs {
  readonly #queue: Jobs;
  readonly #time: TestTime;
  readonly #hasOwnTime: boolean;
  readonly #names = new Set<string>();
  readonly #timed = new Set<string>();
  readonly #wanted = new Set<string>();
  readonly #signalOfRun = new Map<string, AbortSignal>();
  readonly #stopping = new AbortController();

  /** BullMQ has its own time, which does not skip. Its jobs are nudged when their turn has come. */
  constructor(queue: Jobs, time: TestTime, { hasOwnTime }: { hasOwnTime: boolean }) {
    this.#queue = queue;
    this.#time = time;
    this.#hasOwnTime = hasOwnTime;
  }

  start(jobs: readonly Job[]) {
    for (const job of jobs) {
      this.#names.add(job.name);
      if (job.everyMs === null) continue;
      this.#timed.add(job.name);
      this.#wanted.add(job.name);
      if (this.#hasOwnTime) void this.#tick(job);
    }
    return this.#queue.start(
      jobs.map((job) => ({ ...job, run: (signal, handBack) => this.#run(job, signal, handBack) })),
    );
  }

  nudge(name: string) {
    if (this.#names.has(name)) this.#wanted.add(name);
    this.#queue.nudge(name);
  }

  runNow(name: string) {
    return this.#queue.runNow(name);
  }

  nudgeAll() {
    for (const name of this.#timed) this.nudge(name);
  }

  stop() {
    this.#stopping.abort();
    this.#names.clear();
    return this.#queue.stop();
  }

  /** A run that sleeps on the clock, with its own signal, has nothing to do. */
  hasJobsToRun() {
    return [...this.#names].some((name) => {
      const signal = this.#signalOfRun.get(name);
      return signal ? !this.#time.isAsleep(signal) : this.#wanted.has(name);
    });
  }

  async #run(job: Job, queueSignal: AbortSignal, handBack: HandBack) {
    // A signal of its own tells this run's sleeps from those of the queue.
    const run = new AbortController();
    const passOn = () => run.abort(queueSignal.reason);
    queueSignal.addEventListener('abort', passOn);
    if (queueSignal.aborted) passOn();
    this.#time.steps++;
    this.#wanted.delete(job.name);
    this.#signalOfRun.set(job.name, run.signal);
    try {
      await job.run(run.signal, handBack);
    } finally {
      this.#signalOfRun.delete(job.name);
      queueSignal.removeEventListener('abort', passOn);
    }
  }

  async #tick({ name, everyMs }: Job) {
    const { signal } = this.#stopping;
    setMaxListeners(0, signal);
    while (!signal.aborted) {
      const skippedMs = this.#time.skippedMs;
      await this.#time.sleep(Math.min(everyMs, DAY_MS), signal);
      const isLate = this.#time.skippedMs > skippedMs;
      if (isLate && !signal.aborted && !this.#signalOfRun.has(name)) this.nudge(name);
    }
  }
}
