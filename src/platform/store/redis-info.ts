import { Redis, type RedisOptions } from 'ioredis';
import { badSetting } from '../../core/node/problem.ts';
import { REDIS_TIMEOUT_MS } from './redis-connection.ts';

/** Looks up one field of the answer to INFO. */
export type RedisInfo = (field: string) => string | undefined;

/** By INFO, since hosted Redis has no CONFIG. */
export async function readRedisInfo(connection: RedisOptions): Promise<RedisInfo> {
  const redis = new Redis({
    ...connection,
    // A cluster and a Sentinel both refuse SELECT.
    db: 0,
    retryStrategy: null,
    enableReadyCheck: false,
    commandTimeout: REDIS_TIMEOUT_MS,
    disconnectTimeout: 0,
  }).on('error', () => undefined);
  try {
    const info = await redis.info();
    return (field) => new RegExp(`^${field}:(\\S+)`, 'm').exec(info)?.[1];
  } finally {
    redis.disconnect();
  }
}

/** Throws for a server that can never work. One that is down, or does not say, passes. */
export async function requireStandalone(connection: RedisOptions): Promise<void> {
  const info = await readRedisInfo(connection).catch(() => null);
  // Valkey has its own name for the field.
  const mode = info?.('redis_mode') ?? info?.('server_mode');
  const address = `\`${connection.host}:${connection.port}\``;
  if (mode === 'sentinel') {
    throw badSetting(
      `REDIS_URL leads to a Sentinel at ${address}, and Sentinel is not supported.`,
      'Point REDIS_URL at an address that always leads to the primary.',
    );
  }
  if (mode === 'cluster' || info?.('cluster_enabled') === '1') {
    throw badSetting(
      `Redis at ${address} is in cluster mode, which is not supported.`,
      'Use a Redis with cluster mode off. One primary has room for the largest fleet.',
    );
  }
}
