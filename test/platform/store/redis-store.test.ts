import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../../src/platform/store/open-store.ts';
import { redisConnection } from '../../../src/platform/store/redis-connection.ts';
import { SILENT_LOG, createLog } from '../../../src/platform/system/log.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { loopbackCertificate } from '../../support/loopback-certificate.ts';
import { findProgram } from '../../support/programs.ts';
import { startRedis } from '../../support/redis.ts';
import { testBackend } from '../../support/stores.ts';

const UNAVAILABLE = { problem: { code: 'store-unavailable' } };

async function open(env: Record<string, string>, log = SILENT_LOG) {
  const store = await openStore(loadConfig(env), log);
  onTestFinished(() => store.close());
  return store;
}

function recordingLog() {
  const lines: string[] = [];
  const log = createLog({ level: 'info', destination: { write: (line) => lines.push(line) } });
  return { lines, log };
}

describe.skipIf(!findProgram('redis-server'))('the Redis store', () => {
  test('opens while Redis is down, recovers, and sends nothing late', async () => {
    const backend = await testBackend('redis');
    await backend.redis!.kill();
    const { lines, log } = recordingLog();
    const store = await backend.open(log);
    await expect(store.set('key', 'late')).rejects.toThrow(/ECONNREFUSED.*reconnects by itself/);
    await backend.redis!.restart();
    await expect.poll(() => store.get('key')).toBeNull();
    expect(lines.map((line) => JSON.parse(line).msg)).toEqual([
      'Redis is unavailable',
      'Redis is back',
    ]);
  });

  test('gives up on a frozen Redis, and does not resend to the next one', async () => {
    const backend = await testBackend('redis');
    const store = await backend.open();
    backend.redis!.freeze();
    await expect(store.set('key', 'timed out')).rejects.toMatchObject(UNAVAILABLE);
    const cutOff = expect(store.swap('key', null, 'cut off')).rejects.toMatchObject(UNAVAILABLE);
    await backend.redis!.restart();
    await cutOff;
    await expect.poll(() => store.get('key')).toBeNull();
  });

  test('logs in either way, and never repeats a password', async () => {
    const redis = await startRedis({ args: ['--requirepass', 'p@ss/word'] });
    onTestFinished(redis.stop);
    const inUrl = await open({ REDIS_URL: redis.url.replace('//', '//:p%40ss%2Fword@') });
    await inUrl.set('key', 'v');
    const apart = await open({ REDIS_URL: redis.url, REDIS_PASSWORD: 'p@ss/word' });
    expect(await apart.get('key')).toBe('v');

    const { lines, log } = recordingLog();
    const wrong = await open({ REDIS_URL: redis.url, REDIS_PASSWORD: 'hunter2' }, log);
    const error = await wrong.get('key').catch((error) => error);
    expect(error.message).toMatch(/WRONGPASS.*Check REDIS_PASSWORD/);
    expect(inspect([error, lines], { depth: 9 })).not.toContain('hunter2');
    await expect((await open({ REDIS_URL: redis.url })).get('key')).rejects.toThrow('PASSWORD');
  });

  test('keeps to its database, and uses no other when that does not exist', async () => {
    const { url } = (await testBackend('redis')).redis!;
    await (await open({ REDIS_URL: `${url}/1` })).set('key', 'v');
    const absent = await open({ REDIS_URL: `${url}/99` });
    await expect(absent.set('key', 'v')).rejects.toThrow('a database that exists');
    expect(await (await open({ REDIS_URL: url })).get('key')).toBeNull();
  });

  test('trusts a private CA only when told to', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-tls-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const { certFile, keyFile } = loopbackCertificate(folder);
    const files = ['--tls-cert-file', certFile, '--tls-key-file', keyFile];
    const redis = await startRedis({ tls: true, args: [...files, '--tls-auth-clients', 'no'] });
    onTestFinished(redis.stop);
    const trusting = await open({ REDIS_URL: redis.url, REDIS_CA_FILE: certFile });
    expect(await trusting.swap('key', null, 'v')).toBe(true);
    const wary = await open({ REDIS_URL: redis.url });
    await expect(wary.get('key')).rejects.toThrow('REDIS_CA_FILE');
  });
});

test.each([
  [{ REDIS_URL: 'redis://127.0.0.1/cache' }, 'not the number of a database'],
  [{ REDIS_URL: 'redis://127.0.0.1', REDIS_CA_FILE: 'ca.pem' }, 'does not use TLS'],
  [{ REDIS_URL: 'rediss://127.0.0.1', REDIS_CA_FILE: 'none.pem' }, 'cannot be read'],
])('refuses %o', (env, words) => {
  expect(() => redisConnection(loadConfig(env))).toThrow(words);
});
