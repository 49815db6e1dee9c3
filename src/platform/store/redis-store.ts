import { once } from 'node:events';
import { Redis, type RedisOptions } from 'ioredis';
import { ProblemError } from '../../core/node/problem.ts';
import type { Log } from '../system/log.ts';
import {
  isOutOfMemory,
  KEY_PREFIX,
  REDIS_TIMEOUT_MS,
  redisConnection,
  redisProblem,
  type RedisSettings,
} from './redis-connection.ts';
import { requireStandalone } from './redis-info.ts';
import { type Store, StoreFullError } from './store.ts';

const VALUES = `${KEY_PREFIX}:value:`;
const LOGS = `${KEY_PREFIX}:log:`;

/**
 * KEYS[1]  the key
 * ARGV     the expected value, the next value, and its lifetime in ms or ''.
 *          A value is '=' and its text, or '' for no key.
 * Returns  1 if it swapped, else 0
 */
const SWAP = `
local current = redis.call('GET', KEYS[1])
if (current and '=' .. current or '') ~= ARGV[1] then return 0 end
if ARGV[2] == '' then
  redis.call('DEL', KEYS[1])
elseif ARGV[3] == '' then
  redis.call('SET', KEYS[1], ARGV[2]:sub(2))
else
  redis.call('SET', KEYS[1], ARGV[2]:sub(2), 'PX', ARGV[3])
end
return 1`;

/**
 * KEYS[1]  the log, a sorted set
 * ARGV     the time in whole ms, and the entry
 * The score's fraction keeps one millisecond's entries in the order of arrival. A double has
 * eleven bits to spare for it.
 */
const APPEND = `
local atMs = tonumber(ARGV[1])
local earlier = redis.call('ZCOUNT', KEYS[1], atMs, atMs + 2047 / 2048)
return redis.call('ZADD', KEYS[1], 'NX', atMs + math.min(earlier, 2047) / 2048, ARGV[2])`;

/** Waits for the first attempt to connect. Fails only if the server is of a kind that cannot work. */
export async function openRedisStore(config: RedisSettings, log: Log): Promise<Store> {
  const connection = redisConnection(config);
  await requireStandalone(connection);
  const send = await connect(connection, log);
  return {
    get: (key) => send((redis) => redis.get(VALUES + key)),
    async set(key, value, ttlMs) {
      await send((redis) =>
        ttlMs === undefined
          ? redis.set(VALUES + key, value)
          : redis.set(VALUES + key, value, 'PX', wholeMs(ttlMs)),
      );
    },
    async swap(key, expected, next, ttlMs) {
      const values = [expected, next].map((value) => (value === null ? '' : `=${value}`));
      const lifetime = ttlMs === undefined ? '' : wholeMs(ttlMs);
      return (await send((redis) => redis.eval(SWAP, 1, VALUES + key, ...values, lifetime))) === 1;
    },
    async delete(key) {
      await send((redis) => redis.del(VALUES + key));
    },
    async keys(prefix) {
      const match = `${VALUES}${prefix.replaceAll(/[\\*?[\]]/g, '\\$&')}*`;
      const pages = await send<string[][]>((redis) =>
        redis.scanStream({ match, count: 2000 }).toArray(),
      );
      // SCAN may give a key twice.
      return [...new Set(pages.flat())].map((key) => key.slice(VALUES.length)).sort();
    },
    async append(name, atMs, entry) {
      await send((redis) => redis.eval(APPEND, 1, LOGS + name, Math.floor(atMs), entry));
    },
    async readLog(name, { sinceMs, last = -1 } = {}) {
      const oldest = sinceMs === undefined ? '-inf' : Math.ceil(sinceMs);
      const newestFirst = await send((redis) =>
        redis.zrevrangebyscore(LOGS + name, '+inf', oldest, 'LIMIT', 0, last),
      );
      return newestFirst.reverse();
    },
    async close() {
      // QUIT lets the commands in flight finish.
      await send((redis) => redis.quit().catch(() => redis.disconnect()));
    },
  };
}

/** Runs a command, and makes a problem of its failure. */
type Send = <T>(command: (redis: Redis) => Promise<T>) => Promise<T>;

async function connect(connection: RedisOptions, log: Log): Promise<Send> {
  const redis = new Redis({
    ...connection,
    // A write that is held back and sent later would act on a decision that is no longer true.
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    commandTimeout: REDIS_TIMEOUT_MS,
    // Drops a connection whose other end vanished without closing it.
    socketTimeout: 2 * REDIS_TIMEOUT_MS,
    disconnectTimeout: 0,
  });
  let outage: Error | null = null;
  redis.on('error', (error: Error & { command?: { name: string } }) => {
    // Hanging up, below, fails the rest of the handshake too.
    if (outage !== null && redis.stream?.writableEnded) return;
    if (outage === null) log.warn(redisProblem(connection, error), 'Redis is unavailable');
    outage = error;
    // Left alone, ioredis would carry on in database 0.
    if (error.command?.name === 'select') redis.disconnect(true);
  });
  redis.on('ready', () => {
    if (outage !== null) log.info('Redis is back');
    outage = null;
  });
  const signal = AbortSignal.timeout(2 * REDIS_TIMEOUT_MS);
  await once(redis, 'ready', { signal }).catch(() => undefined);
  return (command) =>
    command(redis).catch((error: unknown) => {
      const isConnected = redis.status === 'ready' && redis.stream.writable;
      // Without a connection, ioredis speaks of its own queue and not of what went wrong.
      const reason = isConnected ? error : (outage ?? 'the connection was closed');
      // The original error is left out, since it repeats the command with its arguments.
      const problem = redisProblem(connection, reason);
      throw isOutOfMemory(error) ? new StoreFullError(problem) : new ProblemError(problem);
    });
}

/** Redis refuses a lifetime that is not a positive integer. */
function wholeMs(ms: number): number {
  return Math.max(1, Math.ceil(ms));
}
