import { Queue } from 'bullmq';
import { expect, onTestFinished, test } from 'vitest';
import { QUEUE_NAME } from '../../../src/platform/jobs/job-queue.ts';
import { KEY_PREFIX } from '../../../src/platform/store/redis-connection.ts';
import { DAY_MS } from '../../../src/core/node/units.ts';
import { resetClock, setClock } from '../../released/shifted-clock.mjs';
import { findProgram } from '../../support/programs.ts';
import { testBackend } from '../../support/stores.ts';
import { moreRuns, probe, startReplica } from './probe.ts';

test.skipIf(!findProgram('redis-server'))(
  'jobs go on once a clock that was ahead is set back',
  async () => {
    onTestFinished(resetClock);
    const backend = await testBackend('redis');
    const connection = { host: '127.0.0.1', port: backend.redis!.port };
    const queue = new Queue(QUEUE_NAME, { connection, prefix: KEY_PREFIX });
    onTestFinished(() => queue.close());
    setClock(Date.now() + 40 * DAY_MS);
    const ticking = probe('sweep', { everyMs: 50 });
    const handedBack = probe('restarts', { hold: true });
    const first = await startReplica(backend, [ticking, handedBack]);
    await moreRuns(ticking, 2);
    await expect.poll(() => handedBack.running).toBe(1);
    await first.stop();
    expect((await queue.getDelayed()).map(({ name }) => name)).toContain('restarts');

    resetClock();
    await startReplica(backend, [ticking, handedBack]);
    await moreRuns(ticking, 5);
    await expect.poll(() => handedBack.started).toBe(2);
  },
);
