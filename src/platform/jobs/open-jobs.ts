import { redisConnection, type RedisSettings } from '../store/redis-connection.ts';
import type { Store } from '../store/store.ts';
import { type Clock, SYSTEM_CLOCK } from '../system/clock.ts';
import type { Log } from '../system/log.ts';
import { InProcessJobs } from './in-process-jobs.ts';
import type { Jobs } from './jobs.ts';

/** BullMQ is loaded only where there is a Redis. Nothing connects before `start`. */
export async function openJobs(
  config: RedisSettings,
  store: Store,
  log: Log,
  clock: Clock = SYSTEM_CLOCK,
): Promise<Jobs> {
  if (config.REDIS_URL === null) return new InProcessJobs(log, clock);
  const { BullJobs } = await import('./bull-jobs.ts');
  return new BullJobs(redisConnection(config), store, log);
}
