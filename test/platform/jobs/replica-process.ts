// A replica with one endless job. It prints what it does, and must exit by itself after SIGTERM.
import { once } from 'node:events';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { openJobs } from '../../../src/platform/jobs/open-jobs.ts';
import { createLog } from '../../../src/platform/system/log.ts';
import { openStore } from '../../../src/platform/store/open-store.ts';
import { HOUR_MS } from '../../../src/core/node/units.ts';

const config = loadConfig(process.env);
const log = createLog({ level: 'silent' });
const store = await openStore(config, log);
const jobs = await openJobs(config, store, log);
const terminated = once(process, 'SIGTERM');
await jobs.start([
  {
    name: 'sweep',
    everyMs: HOUR_MS,
    async run(signal) {
      console.log('running');
      await once(signal, 'abort');
      console.log('aborted');
    },
  },
]);
console.log('started');
await terminated;
await jobs.stop();
await store.close();
