import type { Clock } from './clock.ts';

export interface Rate {
  /** How many tokens a full bucket holds. */
  readonly burst: number;
  /** How many are added at the end of each period. */
  readonly refill: number;
  readonly periodMs: number;
}

/** A rate limit for each key. The libraries for this read the system's clock, and take no other. */
export class TokenBuckets {
  readonly #rate: Rate;
  readonly #clock: Clock;
  /** Full buckets are not kept. */
  readonly #buckets = new Map<string, { spent: number; refilledAtMs: number }>();

  constructor(rate: Rate, clock: Clock) {
    this.#rate = rate;
    this.#clock = clock;
  }

  /** False if the key has no token left. */
  take(key: string): boolean {
    const nowMs = this.#clock.nowMs();
    this.#refill(nowMs);
    const bucket = this.#buckets.get(key) ?? { spent: 0, refilledAtMs: nowMs };
    if (bucket.spent >= this.#rate.burst) return false;
    this.#buckets.set(key, { ...bucket, spent: bucket.spent + 1 });
    return true;
  }

  giveBack(key: string): void {
    const bucket = this.#buckets.get(key);
    if (bucket) bucket.spent--;
  }

  #refill(nowMs: number): void {
    const { refill, periodMs } = this.#rate;
    for (const [key, bucket] of this.#buckets) {
      // A clock that was set back refills too, or the key would wait until it had caught up.
      const periods = Math.trunc((nowMs - bucket.refilledAtMs) / periodMs);
      bucket.spent -= Math.abs(periods) * refill;
      bucket.refilledAtMs += periods * periodMs;
      if (bucket.spent <= 0) this.#buckets.delete(key);
    }
  }
}
