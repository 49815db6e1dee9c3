import { once } from 'node:events';
import { startApp } from '../app.ts';
import { SECOND_MS } from '../core/node/units.ts';
import { secretsOf } from '../platform/config/config.ts';
import type { Config } from '../platform/config/types.ts';
import { createLog } from '../platform/system/log.ts';

/** Within Kubernetes' default grace period. What is cut short is picked up from the store. */
const DRAIN_MS = 25 * SECOND_MS;
const EXIT_CRASH = 2;

/** Runs the bot until the process is told to stop. */
export async function serve(config: Config): Promise<number> {
  const log = createLog({ level: config.LOG_LEVEL, secrets: secretsOf(config) });
  // This includes a token revoked while running, which the Socket Mode client reports in no other way.
  process.on('uncaughtException', (err) => {
    log.fatal({ err }, 'stopping on an unhandled error');
    process.exit(EXIT_CRASH);
  });
  const stopping = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]).then(() => {
    log.info('stopping');
    setTimeout(() => process.exit(0), DRAIN_MS).unref();
  });
  const app = await startApp(config, { log });
  await stopping;
  await app.stop();
  // The Slack SDK's retry timers cannot be cancelled.
  return process.exit(0);
}
