import type { Config } from '../config/types.ts';
import type { Log } from '../system/log.ts';
import type { RedisSettings } from './redis-connection.ts';
import { makingRoom } from './room-making-store.ts';
import type { Store } from './store.ts';

export type StoreSettings = RedisSettings & Pick<Config, 'DATA_DIR'>;

/** Succeeds while Redis is down, too. */
export async function openStore(config: StoreSettings, log: Log): Promise<Store> {
  return makingRoom(await openDriver(config, log), log);
}

/** A store that deletes nothing when it is full. Only the driver in use is loaded. */
export async function openDriver(config: StoreSettings, log: Log): Promise<Store> {
  if (config.REDIS_URL === null) {
    const { openSqliteStore } = await import('./sqlite-store.ts');
    return openSqliteStore(config.DATA_DIR, log);
  }
  const { openRedisStore } = await import('./redis-store.ts');
  return openRedisStore(config, log);
}
