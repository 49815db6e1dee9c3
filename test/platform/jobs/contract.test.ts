import { describe, expect, test } from 'vitest';
import { createLog } from '../../../src/platform/system/log.ts';
import { DAY_MS } from '../../../src/core/node/units.ts';
import { STORE_KINDS, testBackend } from '../../support/stores.ts';
import { moreRuns, probe, startReplica } from './probe.ts';

describe.each(STORE_KINDS)('jobs on %s', (kind) => {
  test('run at start, and then at their interval', async () => {
    const often = probe('restarts:user@prod:eu-1.a:b:7', { everyMs: 50 });
    const rare = probe('sweep:prod', { everyMs: 30 * DAY_MS });
    await startReplica(await testBackend(kind), [often, rare]);
    await moreRuns(often, 5);
    expect(rare.started).toBe(1);
  });

  test('a long run neither overlaps itself, builds a backlog, nor holds up others', async () => {
    const slow = Array.from({ length: 12 }, (_, i) => probe(`sweep:${i}`, { hold: true }));
    const eager = probe('eager', { everyMs: 50, hold: true });
    const quick = probe('quick', { everyMs: 50 });
    await startReplica(await testBackend(kind), [...slow, eager, quick]);
    await expect.poll(() => [...slow, eager].every((job) => job.running === 1)).toBe(true);
    await moreRuns(quick, 5);
    expect(eager.started).toBe(1);
    eager.release();
    await expect.poll(() => eager.started).toBe(2);
    expect(eager.mostAtOnce).toBe(1);
  });

  test('a nudge runs the job now, and many during a run make one more', async () => {
    const job = probe('restarts:a:b', { hold: true });
    const clock = probe('clock', { everyMs: 50 });
    const jobs = await startReplica(await testBackend(kind), [job, clock]);
    await expect.poll(() => job.running).toBe(1);
    for (let i = 0; i < 10; i++) jobs.nudge(job.name);
    jobs.nudge('no such job');
    await moreRuns(clock, 2);
    job.release();
    await expect.poll(() => job.started).toBe(2);
    job.release();
    await moreRuns(clock, 5);
    expect(job).toMatchObject({ started: 2, running: 0, mostAtOnce: 1 });
    jobs.nudge(job.name);
    await expect.poll(() => job.started).toBe(3);
  });

  test('a job without an interval runs only on request, and callers share the run', async () => {
    const [counted, clock] = [probe('sweep', { hold: true }), probe('clock', { everyMs: 50 })];
    const jobs = await startReplica(await testBackend(kind), [
      { ...counted, everyMs: null },
      clock,
    ]);
    await moreRuns(clock, 3);
    expect(counted.started).toBe(0);
    const first = jobs.runNow('sweep');
    await expect.poll(() => counted.running).toBe(1);
    const second = jobs.runNow('sweep');
    await moreRuns(clock, 2);
    counted.release();
    await Promise.all([first, second]);
    expect(counted).toMatchObject({ started: 1, running: 0 });
  });

  test('heavy jobs start three at a time, and those that hang make way', async () => {
    const hung = Array.from({ length: 4 }, (_, i) => probe(`sweep/${i}`, { hold: true }));
    const clock = probe('clock', { everyMs: 50 });
    const heavy = hung.map((job) => ({ ...job, isHeavy: true }));
    await startReplica(await testBackend(kind), [...heavy, clock]);
    const running = () => hung.filter((job) => job.running === 1).length;
    await expect.poll(running).toBe(3);
    await moreRuns(clock, 3);
    expect(running()).toBe(3);
    await expect.poll(running).toBe(4);
  });

  test('a process that is busy starts no more heavy jobs, however long they take', async () => {
    const slow = Array.from({ length: 4 }, (_, i) => probe(`sweep/${i}`, { hold: true }));
    const heavy = slow.map((job) => ({ ...job, isHeavy: true }));
    await startReplica(await testBackend(kind), heavy);
    const running = () => slow.filter((job) => job.running === 1).length;
    await expect.poll(running).toBe(3);
    // Holds the event loop for longer than a slot lasts, without using a core.
    for (let turn = 0; turn < 60; turn++) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
      await new Promise(setImmediate);
    }
    expect(running()).toBe(3);
  });

  test('a lone replica has nobody to hand a run back to', async () => {
    const answers: boolean[] = [];
    const run = async (_, handBack) => void answers.push(await handBack());
    await startReplica(await testBackend(kind), [{ name: 'sweep', everyMs: DAY_MS, run }]);
    await expect.poll(() => answers).toEqual([false]);
  });

  test('a failure is logged, and the job runs again', async () => {
    const lines: string[] = [];
    const log = createLog({ level: 'warn', destination: { write: (line) => lines.push(line) } });
    const run = () => {
      throw new Error('no luck');
    };
    await startReplica(await testBackend(kind), [{ name: 'digests', everyMs: 50, run }], log);
    await expect.poll(() => lines.length).toBeGreaterThan(1);
    for (const line of lines) {
      expect(JSON.parse(line)).toMatchObject({ job: 'digests', err: { message: 'no luck' } });
    }
  });

  test('stop aborts the runs, waits for them, and starts no more', async () => {
    const job = probe('sweep', { everyMs: 50, hold: true });
    const jobs = await startReplica(await testBackend(kind), [job]);
    await expect.poll(() => job.running).toBe(1);
    jobs.nudge(job.name);
    await jobs.stop();
    expect(job).toMatchObject({ started: 1, running: 0, aborted: 1 });
    jobs.nudge(job.name);
    await jobs.stop();
    expect(job.started).toBe(1);
  });
});
