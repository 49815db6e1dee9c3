import { describe, expect, onTestFinished, test } from 'vitest';
import { textOf } from '../../../src/demo/slack/stand-in.ts';
import { KIB, MIB } from '../../../src/core/node/units.ts';
import { openJobs } from '../../../src/platform/jobs/open-jobs.ts';
import { moreRuns, probe, startReplica } from '../jobs/probe.ts';
import { testBot } from '../../support/bot.ts';
import { findProgram } from '../../support/programs.ts';
import { type TestRedis, infoOf, tell } from '../../support/redis.ts';
import { kubeletOn, storageOn, testBackend } from '../../support/stores.ts';
import type { Store } from '../../../src/platform/store/store.ts';

const BULK = 'x'.repeat(32 * KIB);

async function fill(store: Store, prefix: string, count: number, history = {}) {
  const value = JSON.stringify({ format: 1, value: { ...history, bulk: BULK } });
  for (let at = 0; at < count; at++) await store.set(`${prefix}${at}`, value);
}

/** Lowers the limit to below what is in use. */
async function overfill(redis: TestRedis, byBytes = MIB) {
  await tell(redis, 'CONFIG', 'SET', 'maxmemory', (await infoOf(redis, 'used_memory')) - byBytes);
}

const judged = (verdict: string, leftAtMs: number | null = null) => ({
  leftAtMs,
  episodes: [],
  last: { report: { status: verdict === 'leak' ? 'trouble' : 'ok' } },
});

describe.skipIf(!findProgram('redis-server'))('a Redis at its maxmemory', () => {
  test('gives up profiles, then departed nodes, then healthy ones, and nothing else', async () => {
    const backend = await testBackend('redis');
    const store = await backend.open();
    const prefixes = ['leak-profiles:', 'node:gone', 'node:fine', 'node:bad', 'restart-profiles:'];
    const histories = [{}, judged('leak', 1), judged('healthy'), judged('leak'), {}];
    for (const [at, prefix] of prefixes.entries()) await fill(store, prefix, 30, histories[at]);
    const left = () => Promise.all(prefixes.map(async (each) => (await store.keys(each)).length));

    await overfill(backend.redis!, 1.5 * MIB);
    await expect(store.set('leak-profiles:new', BULK)).rejects.toThrow('more memory');
    expect(await left()).toEqual([0, 30, 30, 30, 30]);
    expect(await store.swap('restarts:prod', null, 'paused')).toBe(true);
    const [, gone, fine, bad] = await left();
    expect([gone! < fine!, bad]).toEqual([true, 30]);

    await tell(backend.redis!, 'CONFIG', 'SET', 'maxmemory', 1);
    await expect(store.append('audit', 1, 'entry')).rejects.toThrow('more memory');
    expect(await left()).toEqual([0, 0, 0, 0, 30]);
    expect(await store.get('restarts:prod')).toBe('paused');
  });

  test('goes on running jobs', async () => {
    const backend = await testBackend('redis');
    await fill(await backend.open(), 'node:', 200);
    await overfill(backend.redis!);
    const job = probe('sweep', { everyMs: 50 });
    await startReplica(backend, [job]);
    await moreRuns(job, 3);
  });

  test('is asked for room once at a time, however often the jobs fail', async () => {
    const backend = await testBackend('redis');
    await tell(backend.redis!, 'CONFIG', 'SET', 'maxmemory', 1);
    let [writes, failures] = [0, 0];
    const neverDone = { set: () => new Promise(() => writes++) };
    const log = { warn: () => failures++, debug: () => undefined };
    const jobs = await openJobs(backend.config, neverDone, log);
    onTestFinished(() => jobs.stop());
    await jobs.start([probe('sweep', { everyMs: 20 })]);
    await expect.poll(() => failures).toBeGreaterThan(10);
    expect(writes).toBe(1);
  });

  test('still takes a pause, a restart and a sweep', async () => {
    const { ask, slack, backend, cluster } = await testBot({ store: 'redis' });
    const store = await backend.open();
    await fill(store, 'node:other/', 400);
    await overfill(backend.redis!);
    await ask('pause', /paused/);
    await ask('resume', /resumed/);

    await overfill(backend.redis!);
    const request = await ask('restart node-1', /needs approval/);
    await overfill(backend.redis!);
    await slack.click(request, 'restart.approve');
    await expect.poll(() => textOf(request)).toMatch(/kubelet restarted/);
    expect(cluster.restarts).toHaveLength(1);

    await overfill(backend.redis!);
    await ask('all', /healthy/);
    const { tables, nodes } = storageOn(store);
    expect(await tables.sweeps.get(cluster.context)).toMatchObject({ problem: null });
    expect(await nodes.tracked(kubeletOn(cluster.context, 'node-2'))).not.toBeNull();
  });
});
