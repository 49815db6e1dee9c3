import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openStore } from '../../src/platform/store/open-store.ts';
import type { Store } from '../../src/platform/store/store.ts';
import { SILENT_LOG } from '../../src/platform/system/log.ts';
import { findProgram } from './programs.ts';
import { startRedis } from './redis.ts';

export type StoreKind = 'sqlite' | 'redis';

/**
 * The stores that this machine can run:
 *
 *     describe.each(STORE_KINDS)('on %s', (kind) => {
 *       test('…', async () => {
 *         const store = await testStore(kind);
 */
export const STORE_KINDS: StoreKind[] = findProgram('redis-server')
  ? ['sqlite', 'redis']
  : ['sqlite'];

/** An empty store that is removed when the current test ends. */
export async function testStore(kind: StoreKind = 'sqlite') {
  return (await testBackend(kind)).open();
}

/** As `startBackend`, and stopped when the current test ends. */
export async function testBackend(kind: StoreKind) {
  const backend = await startBackend(kind);
  onTestFinished(backend.stop);
  return backend;
}

/** An empty folder or Redis. Each `open` is a connection of its own, as a replica would have. */
export async function startBackend(kind: StoreKind) {
  const redis = kind === 'redis' ? await startRedis() : null;
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-store-'));
  const config = {
    REDIS_URL: redis?.url ?? null,
    REDIS_PASSWORD: null,
    REDIS_CA_FILE: null,
    DATA_DIR: folder,
  };
  const opened: Store[] = [];
  return {
    redis,
    config,
    /** The same settings, for `loadConfig` or a child process. */
    env: { DATA_DIR: folder, ...(redis && { REDIS_URL: redis.url }) },
    open: async (log = SILENT_LOG) => {
      const store = await openStore(config, log);
      opened.push(store);
      return store;
    },
    stop: async () => {
      await Promise.all(opened.map((store) => store.close()));
      await redis?.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** A record's value as it is stored, whatever its kind. */
export async function storedValue(store: Store, key: string) {
  return JSON.parse((await store.get(key)) ?? 'null')?.value;
}

export const kubeletOn = (cluster: string, node: string) => ({ cluster, node });

export { storageOn } from './storage.ts';
