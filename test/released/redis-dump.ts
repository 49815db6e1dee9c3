// Every key as plain data. RDB files and DUMP payloads do not load into older servers, or across
// Redis and Valkey.
import { Redis } from 'ioredis';

export interface DumpedKey {
  readonly key: string;
  readonly type: string;
  /** What was left of its lifetime; null if it has none. */
  readonly ttlMs: number | null;
  /** The arguments, after the key, of each command that it takes to write it again. */
  readonly writes: readonly (readonly string[])[];
}

const TYPES: Record<
  string,
  { command: string; read: (redis: Redis, key: string) => Promise<string[][]> }
> = {
  string: { command: 'SET', read: async (redis, key) => [[(await redis.get(key))!]] },
  list: { command: 'RPUSH', read: async (redis, key) => [await redis.lrange(key, 0, -1)] },
  set: { command: 'SADD', read: async (redis, key) => [await redis.smembers(key)] },
  hash: { command: 'HSET', read: async (redis, key) => Object.entries(await redis.hgetall(key)) },
  zset: {
    command: 'ZADD',
    read: async (redis, key) => {
      const members = await redis.zrange(key, '0', '-1');
      return Promise.all(members.map(async (each) => [`${await redis.zscore(key, each)}`, each]));
    },
  },
  stream: {
    command: 'XADD',
    read: async (redis, key) =>
      (await redis.xrange(key, '-', '+')).map(([id, fields]) => [id, ...fields]),
  },
};

export async function withRedis<T>(url: string, work: (redis: Redis) => Promise<T>) {
  const redis = new Redis(url);
  try {
    return await work(redis);
  } finally {
    redis.disconnect();
  }
}

export function dumpRedis(url: string) {
  return withRedis(url, async (redis) => {
    const dump: DumpedKey[] = [];
    for (const key of (await redis.keys('*')).toSorted()) {
      const type = await redis.type(key);
      const writes = await TYPES[type]?.read(redis, key);
      const ttlMs = await redis.pttl(key);
      const hasJustExpired = ttlMs === -2;
      if (hasJustExpired) continue;
      if (!writes) throw new Error(`${key} is a ${type}, which cannot be dumped`);
      dump.push({ key, type, ttlMs: ttlMs === -1 ? null : ttlMs, writes });
    }
    return dump;
  });
}

/** Lifetimes count from now, less the time that is to have passed since the dump. */
export function loadRedis(url: string, dump: readonly DumpedKey[], elapsedMs: number) {
  return withRedis(url, async (redis) => {
    for (const { key, type, ttlMs, writes } of dump) {
      await Promise.all(writes.map((args) => redis.call(TYPES[type]!.command, key, ...args)));
      if (ttlMs !== null) await redis.pexpire(key, ttlMs - elapsedMs);
    }
  });
}
