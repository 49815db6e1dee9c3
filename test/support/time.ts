// The time of a test's bots. It runs as real time does, but skips ahead while the test waits and
// the bots have nothing to do. A slow machine then changes how long a test takes, and no more.
import { setTimeout as realSleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';

/** What time needs to know of a bot. */
export interface Worker {
  /** Resolves once it has answered all that was said to it. */
  readonly answered: () => Promise<unknown>;
  readonly hasJobsToRun: () => boolean;
  readonly nudgeAll: () => void;
}

interface Sleeper {
  readonly dueMs: number;
  readonly signal: AbortSignal | undefined;
  readonly wake: () => void;
  timer?: NodeJS.Timeout;
}

const LOOK_EVERY_MS = 50;
const LONGEST_WAIT_MS = 30_000;
/** Timers that were set together then end together. */
const OVERSHOOT_MS = 20;

class TestTime {
  readonly workers = new Set<Worker>();
  /** Grows whenever a job begins or a sleep ends. */
  steps = 0;
  skippedMs = 0;
  readonly #sleepers = new Set<Sleeper>();

  /** `Date` itself stays true, since Bolt would take a skip for a dead connection. */
  readonly nowMs = () => Date.now() + this.skippedMs;

  readonly sleep = (ms: number, signal?: AbortSignal) =>
    new Promise<void>((resolve) => {
      if (signal?.aborted) return resolve();
      const wake = () => {
        this.steps++;
        this.#sleepers.delete(sleeper);
        clearTimeout(sleeper.timer);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const sleeper: Sleeper = { dueMs: this.#elapsedMs() + ms, signal, wake };
      signal?.addEventListener('abort', wake);
      this.#sleepers.add(sleeper);
      this.#arm(sleeper);
    });

  isAsleep(signal: AbortSignal) {
    return [...this.#sleepers].some((sleeper) => sleeper.signal === signal);
  }

  /** Says whether the bots came to rest within that much real time. */
  async rest(withinMs: number) {
    const endMs = performance.now() + withinMs;
    const workers = [...this.workers];
    let hasAnswered = false;
    void Promise.all(workers.map(({ answered }) => answered())).then(() => (hasAnswered = true));
    do {
      await realSleep(2);
      if (hasAnswered && !workers.some(({ hasJobsToRun }) => hasJobsToRun())) return true;
    } while (performance.now() < endMs);
    return false;
  }

  /** Goes to the end of the next sleep. */
  skip(atMostMs: number) {
    const nextMs = Math.min(...[...this.#sleepers].map(({ dueMs }) => dueMs));
    const ms = Math.ceil(
      Math.min(Math.max(0, nextMs - this.#elapsedMs()) + OVERSHOOT_MS, atMostMs),
    );
    this.jump(ms);
  }

  jump(ms: number) {
    this.skippedMs += ms;
    for (const sleeper of this.#sleepers) this.#arm(sleeper);
  }

  #elapsedMs() {
    return performance.now() + this.skippedMs;
  }

  #arm(sleeper: Sleeper) {
    const leftMs = sleeper.dueMs - this.#elapsedMs();
    clearTimeout(sleeper.timer);
    if (leftMs <= 0) sleeper.wake();
    else sleeper.timer = setTimeout(sleeper.wake, leftMs).unref();
  }
}

export type { TestTime };

let current: TestTime | null = null;

/** Null unless this test has called `useTestTime`. */
export const testTime = () => current;

/** For the bots that this test starts from now on. Not beside a real cluster, whose time cannot skip. */
export function useTestTime() {
  if (current) return current;
  onTestFinished(() => void (current = null));
  return (current = new TestTime());
}

/**
 * As `expect.poll`, but each time that the bots are at rest and the matcher still fails, time skips
 * to their next timer. It skips no more than `expect.poll` would wait.
 */
export function eventually<T>(look: () => T, options: { timeout?: number; message?: string } = {}) {
  const time = current;
  if (!time) return expect.poll(look, options);
  const limitMs = time.skippedMs + (options.timeout ?? LONGEST_WAIT_MS);
  let looks = 0;
  let restedAtStep: number | null = null;
  async function advance(time: TestTime) {
    if (restedAtStep === time.steps) {
      if (time.skippedMs < limitMs) time.skip(limitMs - time.skippedMs);
      else await realSleep(LOOK_EVERY_MS);
    }
    restedAtStep = (await time.rest(LOOK_EVERY_MS)) ? time.steps : null;
  }
  const nextLook = async () => {
    if (looks++ > 0) await advance(time);
    return look();
  };
  return expect.poll(nextLook, { ...options, interval: 0 });
}

async function untilAtRest(time: TestTime) {
  expect(await time.rest(LONGEST_WAIT_MS), 'the bot came to rest').toBe(true);
}

/** Runs every job, sweeps included, and the jobs that those ask for. No time is skipped. */
export async function runJobsUntilIdle() {
  const time = useTestTime();
  await untilAtRest(time);
  for (const worker of time.workers) worker.nudgeAll();
  await untilAtRest(time);
}

/** Skips that much time, and runs each job whenever its turn comes on the way. */
export async function passTime(ms: number) {
  const time = useTestTime();
  const endMs = time.skippedMs + ms;
  await untilAtRest(time);
  while (time.skippedMs < endMs) {
    time.skip(endMs - time.skippedMs);
    await untilAtRest(time);
  }
}

/** Skips that much time at once, and makes the change before the jobs that are then due can run. */
export async function jumpTime(ms: number, change: () => void) {
  const time = useTestTime();
  await untilAtRest(time);
  change();
  time.jump(ms);
  await untilAtRest(time);
}
