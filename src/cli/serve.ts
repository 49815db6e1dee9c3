import { once } from 'node:events';
import { SECOND_MS } from '../core/node/units.ts';
import type { Log } from '../platform/system/log.ts';

/** Within Kubernetes' default grace period. What is cut short is picked up from the store. */
const DRAIN_MS = 25 * SECOND_MS;
const EXIT_CRASH = 2;

/** Runs the bot until the process is told to stop. */
export async function serve(
  start: () => Promise<{ stop(): Promise<void> }>,
  log: Log,
): Promise<number> {
  // This includes a token revoked while running, which the Socket Mode client reports in no other way.
  process.on('uncaughtException', (err) => {
    log.fatal({ err }, 'stopping on an unhandled error');
    process.exit(EXIT_CRASH);
  });
  const stopping = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]).then(() => {
    log.info('stopping');
    setTimeout(() => process.exit(0), DRAIN_MS).unref();
  });
  const app = await start();
  await stopping;
  await app.stop();
  // The Slack SDK's retry timers cannot be cancelled.
  return process.exit(0);
}
