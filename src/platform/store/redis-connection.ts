import { isIP } from 'node:net';
import type { RedisOptions } from 'ioredis';
import { type Problem, badSetting, messageOf } from '../../core/node/problem.ts';
import type { Config } from '../config/types.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import { readCaFile } from '../system/setting-file.ts';

export type RedisSettings = Pick<Config, 'REDIS_URL' | 'REDIS_PASSWORD' | 'REDIS_CA_FILE'>;

/** Starts every key, so that the bot can share a database with other programs. */
export const KEY_PREFIX = 'kubelet-check';

export const REDIS_TIMEOUT_MS = 3 * SECOND_MS;

/** Where Redis is and how to stay connected to it, for ioredis and BullMQ alike. */
export function redisConnection(config: RedisSettings): RedisOptions {
  if (config.REDIS_URL === null) throw new Error('There is no Redis without REDIS_URL');
  const url = new URL(config.REDIS_URL);
  const host = url.hostname.replace(/^\[(.*)\]$/, '$1');
  return {
    host,
    port: Number(url.port || 6379),
    db: databaseOf(url),
    username: decode(url.username) || undefined,
    password: config.REDIS_PASSWORD ?? (decode(url.password) || undefined),
    tls: tlsOf(url, host, config.REDIS_CA_FILE),
    connectTimeout: REDIS_TIMEOUT_MS,
    keepAlive: 10 * SECOND_MS,
    retryStrategy: (attempts) => Math.min(attempts * 100, SECOND_MS),
    // After a failover the old connection leads to a replica, and the name to the new primary.
    reconnectOnError: (error) => replyOf(error).startsWith('READONLY'),
  };
}

/** Whether Redis refused a command because it is at its `maxmemory`. */
export function isOutOfMemory(error: unknown): boolean {
  return replyOf(error).startsWith('OOM');
}

/** Before Redis 7, an error within a script comes wrapped: `ERR Error running script … -OOM …`. */
function replyOf(error: unknown): string {
  return messageOf(error).replace(/^ERR Error running script .*? -(?=[A-Z]+ )/, '');
}

/** Redis starts each error with a code; the TLS ones are OpenSSL's words. */
const NEXT_BY_ERROR: readonly (readonly [RegExp, string])[] = [
  [/^(NOAUTH|WRONGPASS)/, 'Check REDIS_PASSWORD, and the user and password in REDIS_URL.'],
  [/^NOPERM/, `Allow the bot's Redis user scripts and the keys \`${KEY_PREFIX}:*\`.`],
  [/^OOM/, 'Give Redis more memory.'],
  [/^MISCONF/, "Check Redis's disk: it refuses changes that it cannot save."],
  [/^READONLY/, 'Point REDIS_URL at the primary.'],
  [/^(MOVED|CROSSSLOT)/, 'Use a Redis that is not in cluster mode.'],
  [/^ERR unknown command/, 'Point REDIS_URL at a primary with scripts, and not at a Sentinel.'],
  [/^ERR DB index/, 'End REDIS_URL with a database that exists, such as `/0`.'],
  [/certificate/i, "Check the host in REDIS_URL, and set REDIS_CA_FILE to Redis's CA."],
];

export function redisProblem({ host, port }: RedisOptions, error: unknown): Problem {
  const reason = replyOf(error);
  return {
    code: 'store-unavailable',
    cause: `Redis at \`${host}:${port}\` is unavailable: ${reason.replace(/\.$/, '')}.`,
    next:
      NEXT_BY_ERROR.find(([pattern]) => pattern.test(reason))?.[1] ??
      'Check that Redis is running and that REDIS_URL is right. The bot reconnects by itself.',
  };
}

function databaseOf({ pathname }: URL): number {
  if (/^\/?\d*$/.test(pathname)) return Number(pathname.slice(1));
  throw badSetting(
    'The path of REDIS_URL is not the number of a database.',
    'Write it as `redis://host:6379/0`.',
  );
}

/** A password with a bare `%` is meant as it is written. */
function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function tlsOf(url: URL, host: string, caFile: string | null): RedisOptions['tls'] {
  if (url.protocol === 'rediss:') {
    return {
      servername: isIP(host) ? undefined : host,
      ca: readCaFile('REDIS_CA_FILE', caFile),
    };
  }
  if (caFile === null) return undefined;
  throw badSetting(
    'REDIS_CA_FILE is set, and REDIS_URL does not use TLS.',
    'Start REDIS_URL with `rediss://`, or unset REDIS_CA_FILE.',
  );
}
