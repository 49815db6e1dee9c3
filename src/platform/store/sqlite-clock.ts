import { DAY_MS } from '../../core/node/units.ts';
import type { SqliteConnection } from './sqlite-connection.ts';

/** A running bot notes the time every minute, so a step this long is a jump or a long stop. */
const JUMP_MS = DAY_MS;

const LAST_SEEN = 'SELECT seen_ms AS value FROM clock';
const NOTE = 'REPLACE INTO clock VALUES (1, :now)';
const SHIFT = 'UPDATE entries SET expires_ms = expires_ms + :step WHERE expires_ms IS NOT NULL';

/**
 * The time to compare expiries with. If the clock has jumped, either way, every expiry is first
 * moved by as much, so that a wrong date neither expires the records nor keeps them for too long.
 */
export function timeForExpiry(connection: SqliteConnection): number {
  const now = Date.now();
  const seen = connection.value<number>(LAST_SEEN);
  return seen !== null && Math.abs(now - seen) <= JUMP_MS ? now : noteTime(connection);
}

/** Records the time, as the one from which a jump is measured, and returns it. */
export function noteTime(connection: SqliteConnection): number {
  return connection.commit({ synced: false }, () => {
    const now = Date.now();
    const step = now - (connection.value<number>(LAST_SEEN) ?? now);
    if (Math.abs(step) > JUMP_MS) connection.change(SHIFT, { step });
    connection.change(NOTE, { now });
    return now;
  });
}
