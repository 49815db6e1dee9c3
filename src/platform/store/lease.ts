import { randomUUID } from 'node:crypto';
import { SYSTEM_CLOCK } from '../system/clock.ts';
import type { Store } from './store.ts';

export interface LeaseOptions {
  /** How long the lease outlives a holder that died. */
  readonly ttlMs: number;
  /** Passed on to the work. The lease is held until the work has ended. */
  readonly signal?: AbortSignal;
}

/**
 * Runs `work` unless someone else holds the lease, and says whether it did. The work's signal fires
 * when the lease is lost. A frozen process learns that late, so a lease saves effort, and only
 * compare-and-set makes a change safe.
 */
export async function withLease(
  store: Store,
  name: string,
  work: (signal: AbortSignal) => Promise<void>,
  { ttlMs, signal }: LeaseOptions,
): Promise<boolean> {
  const key = `lease:${name}`;
  const owner = randomUUID();
  const askedAtMs = performance.now();
  if (signal?.aborted || !(await store.swap(key, null, owner, ttlMs))) return false;

  // Not AbortSignal.any, which on Node 20 leaks a little into a long-lived signal at each call.
  const stop = new AbortController();
  const passOn = (): void => stop.abort(signal?.reason);
  signal?.addEventListener('abort', passOn);
  if (signal?.aborted) passOn();
  const endHeartbeat = startHeartbeat({
    ttlMs,
    askedAtMs,
    renew: () => store.swap(key, owner, owner, ttlMs),
    onLost: () => stop.abort(new Error(`The lease on ${name} was lost`)),
  });
  try {
    await work(stop.signal);
    return true;
  } finally {
    endHeartbeat();
    signal?.removeEventListener('abort', passOn);
    // A lease that cannot be given back expires.
    await store.swap(key, owner, null).catch(() => false);
  }
}

interface Heartbeat {
  readonly ttlMs: number;
  readonly askedAtMs: number;
  readonly renew: () => Promise<boolean>;
  readonly onLost: () => void;
}

/** Rides out a store that is briefly away, but never past the moment when the lease may expire. */
function startHeartbeat({ ttlMs, askedAtMs, renew, onLost }: Heartbeat): () => void {
  const ended = new AbortController();
  // Counted from the question, since the store may have answered long after it acted.
  const loseAfter = (sinceMs: number): NodeJS.Timeout =>
    setTimeout(onLost, Math.max(0, sinceMs + 0.9 * ttlMs - performance.now()));
  let expiry = loseAfter(askedAtMs);

  async function beat(): Promise<void> {
    for (;;) {
      await SYSTEM_CLOCK.sleep(ttlMs / 5, ended.signal);
      if (ended.signal.aborted) return;
      const sentAtMs = performance.now();
      const held = await renew().catch(() => null);
      if (ended.signal.aborted) return;
      if (held === null) continue;
      clearTimeout(expiry);
      if (!held) return onLost();
      expiry = loseAfter(sentAtMs);
    }
  }

  void beat();
  return () => {
    ended.abort();
    clearTimeout(expiry);
  };
}
