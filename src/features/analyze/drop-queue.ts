import pLimit from 'p-limit';
import { ProblemError } from '../../core/node/problem.ts';
import type { NamedBytes } from '../../platform/files/write-report.ts';

const MAX_WAITING = 5;

/** Judges files away from the event loop. It is given no store and no cluster, so it can change neither. */
export type AnalyzeApart<T> = (files: readonly NamedBytes[], node: string | null) => Promise<T>;

/** Takes the files that people send, one message at a time, so that only one message's are in memory. */
export class DropQueue<T> {
  readonly #analyze: AnalyzeApart<T>;
  readonly #queue = pLimit(1);

  constructor(analyze: AnalyzeApart<T>) {
    this.#analyze = analyze;
  }

  /** `load` is called when its turn has come. */
  async analyze(load: () => Promise<NamedBytes[]>, node: string | null): Promise<T> {
    if (this.#queue.activeCount + this.#queue.pendingCount >= MAX_WAITING) {
      throw new ProblemError({
        code: 'busy',
        cause: `The files of ${MAX_WAITING} other messages are waiting to be read.`,
        next: 'Send these again in a minute.',
      });
    }
    return this.#queue(async () => this.#analyze(await load(), node));
  }
}
