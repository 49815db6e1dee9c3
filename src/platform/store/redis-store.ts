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
import { type LogRange, type Store, StoreFullError } from './store.ts';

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
  const store = new RedisStore(connection, log);
  await store.firstAttempt;
  return store;
}

class RedisStore implements Store {
  readonly firstAttempt: Promise<unknown>;
  readonly #redis: Redis;
  #outage: Error | null = null;

  constructor(connection: RedisOptions, log: Log) {
    this.#redis = new Redis({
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
    this.#redis.on('error', (error: Error & { command?: { name: string } }) => {
      // Hanging up, below, fails the rest of the handshake too.
      if (this.#outage !== null && this.#redis.stream?.writableEnded) return;
      if (this.#outage === null) log.warn(redisProblem(connection, error), 'Redis is unavailable');
      this.#outage = error;
      // Left alone, ioredis would carry on in database 0.
      if (error.command?.name === 'select') this.#redis.disconnect(true);
    });
    this.#redis.on('ready', () => {
      if (this.#outage !== null) log.info('Redis is back');
      this.#outage = null;
    });
    const signal = AbortSignal.timeout(2 * REDIS_TIMEOUT_MS);
    this.firstAttempt = once(this.#redis, 'ready', { signal }).catch(() => undefined);
  }

  get(key: string): Promise<string | null> {
    return this.#send((redis) => redis.get(VALUES + key));
  }

  async getMany(keys: readonly string[]): Promise<(string | null)[]> {
    if (keys.length === 0) return [];
    return this.#send((redis) => redis.mget(keys.map((key) => VALUES + key)));
  }

  async set(key: string, value: string, ttlMs?: number): Promise<void> {
    await this.#send((redis) =>
      ttlMs === undefined
        ? redis.set(VALUES + key, value)
        : redis.set(VALUES + key, value, 'PX', wholeMs(ttlMs)),
    );
  }

  async swap(
    key: string,
    expected: string | null,
    next: string | null,
    ttlMs?: number,
  ): Promise<boolean> {
    const values = [expected, next].map((value) => (value === null ? '' : `=${value}`));
    const lifetime = ttlMs === undefined ? '' : wholeMs(ttlMs);
    const swapped = await this.#send((redis) =>
      redis.eval(SWAP, 1, VALUES + key, ...values, lifetime),
    );
    return swapped === 1;
  }

  async delete(key: string): Promise<void> {
    await this.#send((redis) => redis.del(VALUES + key));
  }

  async keys(prefix: string): Promise<string[]> {
    const pattern = `${VALUES}${prefix.replaceAll(/[\\*?[\]]/g, '\\$&')}*`;
    // SCAN may give a key twice.
    const found = new Set<string>();
    let cursor = '0';
    do {
      const [next, keys] = await this.#send((redis) =>
        redis.scan(cursor, 'MATCH', pattern, 'COUNT', 2000),
      );
      for (const key of keys) found.add(key.slice(VALUES.length));
      cursor = next;
    } while (cursor !== '0');
    return [...found].sort();
  }

  async append(log: string, atMs: number, entry: string): Promise<void> {
    await this.#send((redis) => redis.eval(APPEND, 1, LOGS + log, Math.floor(atMs), entry));
  }

  async readLog(log: string, { sinceMs, last = -1 }: LogRange = {}): Promise<string[]> {
    const oldest = sinceMs === undefined ? '-inf' : Math.ceil(sinceMs);
    const newestFirst = await this.#send((redis) =>
      redis.zrevrangebyscore(LOGS + log, '+inf', oldest, 'LIMIT', 0, last),
    );
    return newestFirst.reverse();
  }

  async close(): Promise<void> {
    // QUIT lets the commands in flight finish.
    await this.#redis.quit().catch(() => this.#redis.disconnect());
  }

  get #connected(): boolean {
    return this.#redis.status === 'ready' && this.#redis.stream.writable;
  }

  async #send<T>(command: (redis: Redis) => Promise<T>): Promise<T> {
    try {
      return await command(this.#redis);
    } catch (error) {
      // Without a connection, ioredis speaks of its own queue and not of what went wrong.
      const reason = this.#connected ? error : (this.#outage ?? 'the connection was closed');
      // The original error is left out, since it repeats the command with its arguments.
      const problem = redisProblem(this.#redis.options, reason);
      throw isOutOfMemory(error) ? new StoreFullError(problem) : new ProblemError(problem);
    }
  }
}

/** Redis refuses a lifetime that is not a positive integer. */
function wholeMs(ms: number): number {
  return Math.max(1, Math.ceil(ms));
}
