import { randomUUID } from 'node:crypto';
import { hasCode } from '../../core/node/problem.ts';
import { MINUTE_MS, SECOND_MS } from '../../core/node/units.ts';
import { isFromTheFuture } from '../../core/time/clock-jump.ts';
import type { Table } from '../store/table.ts';
import type { Clock } from '../system/clock-port.ts';
import type { Delivery } from './delivery.ts';

/** How long a claim must be seen to stand still before its holder counts as dead. */
export const TAKEOVER_MS = 2 * MINUTE_MS;
export const RETRY_MS = MINUTE_MS;
const RECORD_ATTEMPTS = 24 * 60 * 60;

/** Does the slow part, and returns the one call that posts. */
export type Prepare<T> = (mayRepeat: boolean) => Promise<() => Promise<T>>;

/**
 * Posts each message once among all replicas: claim, post, record. After a crash between the last
 * two nobody can know whether Slack has it, and it is posted again, marked as a possible repeat: a
 * lost alert is worse than a doubled one.
 */
export class PostOnce<T> {
  readonly #deliveries: Table<Delivery<T>>;
  readonly #clock: Clock;

  constructor(deliveries: Table<Delivery<T>>, clock: Clock) {
    this.#deliveries = deliveries;
    this.#clock = clock;
  }

  /**
   * What the post returned, whoever made it and when. Null means not yet: ask again later. After a
   * failure, nothing is prepared or posted for `retryMs`.
   */
  async run(
    id: string,
    prepare: Prepare<T>,
    signal: AbortSignal,
    retryMs = RETRY_MS,
  ): Promise<T | null> {
    const seen = await this.#observe(id);
    if (seen?.status === 'posted') return seen.result;
    if (!this.#isFree(seen, retryMs)) return null;
    const mayRepeat = seen !== null && (seen.status === 'claimed' || seen.mayRepeat);
    const post = await prepare(mayRepeat);
    if (signal.aborted || !(await this.#claim(id, seen))) return null;
    let result: T;
    try {
      result = await post();
    } catch (error) {
      const retryAtMs = this.#clock.nowMs() + retryMs;
      const unsure = mayRepeat || !hasCode(error, 'slack-refused');
      await this.#record(id, { status: 'failed', retryAtMs, mayRepeat: unsure });
      throw error;
    }
    await this.#record(id, { status: 'posted', result });
    return result;
  }

  /**
   * A claim ages from when another run first finds it, not from when it was made: its holder may
   * have posted, and be waiting for the store to come back. One noticed by a clock that was ahead
   * is noticed anew.
   */
  #observe(id: string): Promise<Delivery<T> | null> {
    return this.#deliveries.update(id, (current) => {
      const nowMs = this.#clock.nowMs();
      const isNews =
        current?.status === 'claimed' &&
        (current.noticedAtMs === null || isFromTheFuture(current.noticedAtMs, nowMs));
      const value = isNews ? { ...current, noticedAtMs: nowMs } : current;
      return { value, result: value };
    });
  }

  #isFree(delivery: Exclude<Delivery<T>, { status: 'posted' }> | null, retryMs: number): boolean {
    if (delivery === null) return true;
    const nowMs = this.#clock.nowMs();
    if (delivery.status === 'claimed')
      return nowMs >= (delivery.noticedAtMs ?? Infinity) + TAKEOVER_MS;
    return nowMs >= delivery.retryAtMs || isFromTheFuture(delivery.retryAtMs - retryMs, nowMs);
  }

  #claim(id: string, seen: Delivery<T> | null): Promise<boolean> {
    const claim = { status: 'claimed', by: randomUUID(), noticedAtMs: null } as const;
    return this.#deliveries.update(id, (current) => {
      const unchanged = JSON.stringify(current) === JSON.stringify(seen);
      return { value: unchanged ? claim : current, result: unchanged };
    });
  }

  /**
   * An outage of the store would look like a crash, so this keeps trying in the background: even
   * after the job has lost its lease, but without keeping the process alive.
   */
  async #record(id: string, outcome: Delivery<T>, attempts = 1): Promise<void> {
    try {
      await this.#deliveries.update(id, (current) => ({
        value: current?.status === 'posted' ? current : outcome,
        result: undefined,
      }));
    } catch {
      if (attempts === RECORD_ATTEMPTS) return;
      setTimeout(() => void this.#record(id, outcome, attempts + 1), SECOND_MS).unref();
    }
  }
}
