export interface Clock {
  nowMs(): number;
  /** Ends early, and without an error, when the signal fires. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}
