import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../support/programs.ts';
import { testBackend } from '../../support/stores.ts';
import { moreRuns, probe, startReplica } from './probe.ts';

function spawnReplica(env: Record<string, string>) {
  const script = new URL('replica-process.ts', import.meta.url).pathname;
  const child = spawn(process.execPath, ['--import', 'tsx', script], { env });
  const replica = { child, output: '', exited: once(child, 'close') };
  child.stdout.on('data', (chunk) => (replica.output += chunk));
  child.stderr.on('data', (chunk) => (replica.output += chunk));
  onTestFinished(() => void child.kill('SIGKILL'));
  return replica;
}

function inspect(url: string) {
  const redis = new Redis(url);
  onTestFinished(() => redis.disconnect());
  return redis;
}

describe.skipIf(!findProgram('redis-server'))('jobs on several replicas', () => {
  test('are spread, never overlap, and leave nothing behind', async () => {
    const backend = await testBackend('redis');
    const shared = ['a', 'b', 'c'].map((name) => probe(name, { everyMs: 30 }));
    const busy = new Set<number>();
    for (const replica of [0, 1, 2]) {
      const own = shared.map((job) => ({
        ...job,
        run: (signal: AbortSignal) => (busy.add(replica), job.run(signal)),
      }));
      await startReplica(backend, own);
    }
    await expect.poll(() => busy.size).toBe(3);
    await moreRuns(shared[0], 40);
    expect(shared.map((job) => job.mostAtOnce)).toEqual([1, 1, 1]);
    const keys = await inspect(backend.redis!.url).keys('*');
    expect(keys.length).toBeLessThan(40);
    expect(keys.filter((key) => !key.startsWith('kubelet-check:'))).toEqual([]);
  });

  test('the run of a killed replica is taken over', async () => {
    const backend = await testBackend('redis');
    const first = spawnReplica(backend.env);
    await expect.poll(() => first.output).toContain('running');
    const sweep = probe('sweep');
    const clock = probe('clock', { everyMs: 50 });
    await startReplica(backend, [sweep, clock]);
    await moreRuns(clock, 3);
    expect(sweep.started).toBe(0);
    first.child.kill('SIGKILL');
    await expect.poll(() => sweep.started).toBe(1);
  });

  test('a replica that is told to stop hands its run on, and exits', async () => {
    const backend = await testBackend('redis');
    const first = spawnReplica(backend.env);
    await expect.poll(() => first.output).toContain('running');
    const sweep = probe('sweep');
    await startReplica(backend, [sweep]);
    first.child.kill('SIGTERM');
    expect(await first.exited).toEqual([0, null]);
    expect(first.output).toBe('started\nrunning\naborted\n');
    await expect.poll(() => sweep.started).toBeGreaterThan(0);
  });

  test.each(['kill', 'freeze'] as const)('a replica exits after Redis met a %s', async (fate) => {
    const backend = await testBackend('redis');
    const replica = spawnReplica(backend.env);
    await expect.poll(() => replica.output).toContain('running');
    await backend.redis![fate]();
    replica.child.kill('SIGTERM');
    expect(await replica.exited).toEqual([0, null]);
    expect(replica.output).toBe('started\nrunning\naborted\n');
  });

  test('a replica that never reached Redis exits', async () => {
    const backend = await testBackend('redis');
    await backend.redis!.kill();
    const replica = spawnReplica(backend.env);
    await expect.poll(() => replica.output).toContain('started');
    replica.child.kill('SIGTERM');
    expect(await replica.exited).toEqual([0, null]);
    expect(replica.output).toBe('started\n');
  });

  test('carry on after Redis was down at the start, restarted, and emptied', async () => {
    const backend = await testBackend('redis');
    const redis = backend.redis!;
    await redis.kill();
    const job = probe('restarts', { everyMs: 100 });
    const jobs = await startReplica(backend, [job]);
    await startReplica(backend, [job]);
    jobs.nudge(job.name);
    for (const empty of [false, false, true]) {
      await redis.restart({ empty });
      await moreRuns(job, 3);
    }
    expect(job.mostAtOnce).toBe(1);
  });

  test('run a job once an interval between them, and not once each', async () => {
    const backend = await testBackend('redis');
    const job = probe('sweep', { everyMs: 200 });
    for (let replica = 0; replica < 4; replica++) await startReplica(backend, [job]);
    await moreRuns(job, 4);
    const [before, startMs] = [job.started, Date.now()];
    await moreRuns(job, 8);
    expect(job.started - before).toBeLessThanOrEqual((Date.now() - startMs) / 200 + 3);
  });

  test.each([
    { able: 2, outcome: 'done by 2' },
    { able: null, outcome: 'failed' },
  ])(
    'hand a run back until one can do it or all have tried: $outcome',
    async ({ able, outcome }) => {
      const backend = await testBackend('redis');
      const [tried, outcomes]: [number[], string[]] = [[], []];
      const replicas = [];
      for (const replica of [0, 1, 2]) {
        const run = async (_, handBack) => {
          tried.push(replica);
          if (replica === able) outcomes.push(`done by ${replica}`);
          else if (!(await handBack())) outcomes.push('failed');
        };
        replicas.push(
          await startReplica(backend, [{ name: 'sweep', everyMs: null, isHeavy: true, run }]),
        );
      }
      const redis = inspect(backend.redis!.url);
      await expect
        .poll(async () => String(await redis.client('LIST')).match(/:w:/g))
        .toHaveLength(6);
      await replicas[0].runNow('sweep');
      expect(outcomes).toEqual([outcome]);
      expect(tried).toEqual([...new Set(tried)]);
      if (able === null) expect(tried).toHaveLength(3);
    },
  );

  test('abort a run whose lock is lost', async () => {
    const backend = await testBackend('redis');
    const job = probe('sweep', { hold: true });
    await startReplica(backend, [job]);
    await expect.poll(() => job.running).toBe(1);
    await inspect(backend.redis!.url).flushall();
    await expect.poll(() => job.aborted).toBe(1);
  });

  test('with different settings each run their own jobs, and leave none behind', async () => {
    const backend = await testBackend('redis');
    const [dropped, added] = [probe('dropped', { everyMs: 200 }), probe('added', { everyMs: 200 })];
    const old = await startReplica(backend, [dropped]);
    await startReplica(backend, [added]);
    await Promise.all([moreRuns(dropped, 3), moreRuns(added, 3)]);
    await old.stop();
    const redis = inspect(backend.redis!.url);
    await expect.poll(() => redis.keys('*dropped*')).toEqual([]);
    await moreRuns(added, 2);
  });

  test('run none of the schedules that earlier releases left', async () => {
    const backend = await testBackend('redis');
    const connection = { host: '127.0.0.1', port: backend.redis!.port };
    const old = new Queue('jobs', { connection, prefix: 'kubelet-check' });
    await old.upsertJobScheduler('sweep/50', { every: 50 }, { name: 'sweep' });
    await old.add('sweep', {}, { deduplication: { id: 'sweep' } });
    await old.close();
    const [sweep, clock] = [probe('sweep'), probe('clock', { everyMs: 50 })];
    await startReplica(backend, [sweep, clock]);
    await moreRuns(clock, 5);
    expect(sweep.started).toBe(1);
  });
});
