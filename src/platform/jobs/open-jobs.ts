import type { Clock } from '../system/clock-port.ts';
import type { Jobs } from './jobs.ts';
import type { Log } from '../system/log-port.ts';
import { type RedisSettings, redisConnection } from '../store/redis-connection.ts';
import type { Store } from '../store/store.ts';
import { SYSTEM_CLOCK } from '../system/clock.ts';
import { InProcessJobs } from './in-process-jobs.ts';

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
