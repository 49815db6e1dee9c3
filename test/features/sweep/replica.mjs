// The built bot, with two additions: a clock that the test sets, and a way to die at a given step.
import { subscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { readFileSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { startApp } from '../../../dist/app.js';
import { SYSTEM_CLOCK } from '../../../dist/platform/system/clock.js';
import { loadConfig } from '../../../dist/platform/config/config.js';
import { createLog } from '../../../dist/platform/system/log.js';

const file = (name) => join(process.argv[2], name);

subscribe('http.client.request.start', ({ request }) => {
  try {
    if (!request.path.includes(readFileSync(file('trap'), 'utf8'))) return;
    // Only one replica can delete it.
    unlinkSync(file('trap'));
  } catch {
    return;
  }
  process.kill(process.pid, 'SIGKILL');
});

const nowMs = () => Date.now() + Number(readFileSync(file('offset'), 'utf8'));
const app = await startApp(loadConfig(process.env), {
  log: createLog({ level: 'silent' }),
  clock: { ...SYSTEM_CLOCK, nowMs },
});
process.send('ready');
await once(process, 'SIGTERM');
await app.stop();
process.exit(0);
