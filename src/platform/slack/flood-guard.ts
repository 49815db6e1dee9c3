import { ProblemError } from '../../core/node/problem.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import type { Clock } from '../system/clock.ts';
import { TokenBuckets } from '../system/token-buckets.ts';

/** Lets each person make a burst of requests, and then one every two seconds. */
export class FloodGuard {
  readonly #users: TokenBuckets;

  constructor(clock: Clock) {
    this.#users = new TokenBuckets({ burst: 20, refill: 1, periodMs: 2 * SECOND_MS }, clock);
  }

  admit(userId: string): void {
    if (this.#users.take(userId)) return;
    throw new ProblemError({
      code: 'flood',
      cause: 'That is a lot of requests at once, so this one was left out.',
      next: 'Please wait a few seconds. `/kubelet-check all` covers every node in one go.',
    });
  }
}
