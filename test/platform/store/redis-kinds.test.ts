import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openJobs } from '../../../src/platform/jobs/open-jobs.ts';
import { checkStore } from '../../../src/features/doctor/check-store.ts';
import { openStore } from '../../../src/platform/store/open-store.ts';
import { SILENT_LOG } from '../../../src/platform/system/log.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { KIB, MIB } from '../../../src/core/node/units.ts';
import { moreRuns, probe } from '../jobs/probe.ts';
import { testBot } from '../../support/bot.ts';
import { freePort } from '../../support/free-port.ts';
import { findProgram } from '../../support/programs.ts';
import { infoOf, startRedis, tell } from '../../support/redis.ts';

async function testRedis(options: Parameters<typeof startRedis>[0]) {
  const redis = await startRedis(options);
  onTestFinished(redis.stop);
  return redis;
}

/** As a DNS name does in a failover: new connections follow `port`, and open ones stay. */
async function testAddress(port: number) {
  const address = { port, url: '' };
  const server = createServer((client) => {
    const upstream = connect(address.port, '127.0.0.1');
    client.pipe(upstream).pipe(client);
    client.on('error', () => upstream.destroy());
    upstream.on('error', () => client.destroy());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  address.url = `redis://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return address;
}

for (const name of ['redis-server', 'redis-server-6.2'] as const) {
  const program = findProgram(name);

  describe.skipIf(!program)(`on ${name}`, () => {
    test('jobs and writes go on after a failover', async () => {
      const [old, next] = [await testRedis({ program }), await testRedis({ program })];
      const address = await testAddress(old.port);
      const config = loadConfig({ REDIS_URL: address.url });
      const store = await openStore(config, SILENT_LOG);
      onTestFinished(() => store.close());
      const jobs = await openJobs(config, store, SILENT_LOG);
      onTestFinished(() => jobs.stop());
      const job = probe('sweep', { everyMs: 50 });
      await jobs.start([job]);
      await moreRuns(job, 2);

      address.port = next.port;
      await tell(old, 'REPLICAOF', '127.0.0.1', next.port);
      await expect.poll(() => store.swap('key', null, 'v')).toBe(true);
      await moreRuns(job, 5);
    });

    test('a script that finds Redis full makes room', async () => {
      const redis = await testRedis({ program });
      const store = await openStore(loadConfig({ REDIS_URL: redis.url }), SILENT_LOG);
      onTestFinished(() => store.close());
      for (let at = 0; at < 100; at++) await store.set(`node:${at}`, 'x'.repeat(32 * KIB));
      await tell(redis, 'CONFIG', 'SET', 'maxmemory', (await infoOf(redis, 'used_memory')) - MIB);
      expect(await store.swap('restarts:prod', null, 'paused')).toBe(true);
    });
  });
}

describe.skipIf(!findProgram('redis-server'))('the bot and doctor refuse', () => {
  const clusterMode = async () => [
    '--cluster-enabled',
    'yes',
    '--cluster-port',
    `${await freePort()}`,
  ];

  test.each([
    ['cluster mode', clusterMode, /is in cluster mode, which is not supported/],
    ['a Sentinel', async () => ['--sentinel'], /Sentinel is not supported/],
  ])('%s by name', async (_, args, words) => {
    const { url } = await testRedis({ args: await args() });
    for (const REDIS_URL of [url, `${url}/1`]) {
      await expect(testBot({ env: { REDIS_URL } })).rejects.toThrow(words);
      await expect(checkStore(loadConfig({ REDIS_URL }), {})).rejects.toThrow(words);
    }
  });
});
