import { ProblemError } from '../../core/node/problem.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import type { Clock } from '../system/clock-port.ts';

const BURST = 20;
const COST_MS = 2 * SECOND_MS;

/** Lets each person make a burst of requests, and then one every two seconds. */
export class FloodGuard {
  readonly #clock: Clock;
  /** Each request adds to a debt that time pays off. */
  readonly #paidOffAtMsByUser = new Map<string, number>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  admit(userId: string): void {
    const nowMs = this.#clock.nowMs();
    for (const [user, paidOffAtMs] of this.#paidOffAtMsByUser) {
      // No debt is ever that large, unless the clock has been set back since.
      const isFromTheFuture = paidOffAtMs - nowMs > 2 * BURST * COST_MS;
      if (paidOffAtMs <= nowMs || isFromTheFuture) this.#paidOffAtMsByUser.delete(user);
    }
    const paidOffAtMs = (this.#paidOffAtMsByUser.get(userId) ?? nowMs) + COST_MS;
    if (paidOffAtMs - nowMs > BURST * COST_MS) {
      throw new ProblemError({
        code: 'flood',
        cause: 'That is a lot of requests at once, so this one was left out.',
        next: 'Please wait a few seconds. `/kubelet-check all` covers every node in one go.',
      });
    }
    this.#paidOffAtMsByUser.set(userId, paidOffAtMs);
  }
}
