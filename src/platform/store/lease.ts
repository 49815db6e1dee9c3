import { randomUUID } from 'node:crypto';
import type { Store } from './store.ts';

/**
 * Runs `work` unless someone else holds the lease, and says whether it did. The lease outlives a
 * holder that died or froze by `ttlMs`, so it saves effort, and only compare-and-set makes a change safe.
 */
export async function withLease(
  store: Store,
  name: string,
  work: () => Promise<void>,
  { ttlMs }: { readonly ttlMs: number },
): Promise<boolean> {
  const [key, owner] = [`lease:${name}`, randomUUID()];
  if (!(await store.swap(key, null, owner, ttlMs))) return false;
  const renew = (): void => void store.swap(key, owner, owner, ttlMs).catch(() => false);
  const heartbeat = setInterval(renew, ttlMs / 5);
  try {
    await work();
    return true;
  } finally {
    clearInterval(heartbeat);
    // A lease that cannot be given back expires.
    await store.swap(key, owner, null).catch(() => false);
  }
}
