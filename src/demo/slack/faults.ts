import { setTimeout as sleep } from 'node:timers/promises';

/** One of Slack's error codes, an HTTP status, or a 429. */
export type Failure = string | { readonly status: number } | { readonly retryAfterSeconds: number };

/** Failures and delays by Web API method. `response_url` and `upload` count as methods. */
export class MethodFaults {
  readonly #failures = new Map<string, { failure: Failure; left: number }>();
  readonly #delaysMs = new Map<string, number>();

  fail(method: string, failure: Failure, times: number): void {
    this.#failures.set(method, { failure, left: times });
  }

  delay(method: string, ms: number): void {
    this.#delaysMs.set(method, ms);
  }

  clear(): void {
    this.#failures.clear();
    this.#delaysMs.clear();
  }

  /** Waits out the method's delay, then gives the failure that is due, if any. */
  async next(method: string): Promise<Failure | null> {
    const delayMs = this.#delaysMs.get(method);
    if (delayMs) await sleep(delayMs, undefined, { ref: false });
    const planned = this.#failures.get(method);
    return planned && planned.left-- > 0 ? planned.failure : null;
  }
}
