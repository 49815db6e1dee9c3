import { Queue } from 'bullmq';
import { onTestFinished, test } from 'vitest';
import { DAY_MS } from '../../../src/core/node/units.ts';
import { KEY_PREFIX } from '../../../src/platform/store/redis-connection.ts';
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
    const queue = new Queue('light', { connection, prefix: KEY_PREFIX });
    onTestFinished(() => queue.close());
    setClock(Date.now() + 40 * DAY_MS);
    const ticking = probe('sweep', { everyMs: 50 });
    const handedBack = probe('restarts', { everyMs: 50 });
    // What a run looks like while it is handed back.
    const options = { delay: DAY_MS, deduplication: { id: 'restarts' }, removeOnComplete: true };
    const first = await startReplica(backend, [ticking]);
    await moreRuns(ticking, 2);
    await queue.add('restarts', { triedBy: ['another'] }, options);

    resetClock();
    await moreRuns(ticking, 5);
    await first.stop();
    await startReplica(backend, [handedBack]);
    await moreRuns(handedBack, 2);
  },
);
