// Brings a store of format 1 to format 2. Nothing outside this folder knows format 1.
import { SECOND_MS } from '../core/node/units.ts';
import { RECORDS } from '../features/doctor/index.ts';
import { FORMAT, type RecordKind } from '../platform/store/kind.ts';
import { withLease } from '../platform/store/lease.ts';
import type { Store } from '../platform/store/store.ts';
import type { Clock } from '../platform/system/clock.ts';
import type { Log } from '../platform/system/log.ts';
import { migrateDigests } from './digests.ts';
import { migrateIncidents } from './incidents.ts';
import { migrateNodes } from './nodes.ts';
import { isOldRecord, OldRecords } from './old-records.ts';
import { migrateRestartMessages } from './restart-messages.ts';
import { migrateRestarts } from './restarts.ts';
import { migrateSweeps } from './sweep.ts';

const DONE_KEY = 'format';
const LEASE_MS = 10 * SECOND_MS;
const POLL_MS = 200;

/**
 * The restarts' messages are found through the old ledgers, so they come before those. The ledgers
 * come next: a replica of an older release that cannot read them restarts nothing.
 */
const STEPS = [
  migrateRestartMessages,
  migrateRestarts,
  migrateDigests,
  migrateNodes,
  migrateIncidents,
  migrateSweeps,
];

export interface MigrationParts {
  readonly clusters: readonly string[];
  readonly clock: Clock;
  readonly log: Log;
}

/**
 * A store whose calls wait until it is migrated. That is tried at each call until it has worked, so
 * the bot can start while Redis is away.
 */
export function migrating(store: Store, parts: MigrationParts): Store {
  let run: Promise<void> | null = null;
  const migrated = (): Promise<void> =>
    (run ??= migrate(store, parts).catch((error: unknown) => {
      run = null;
      throw error;
    }));
  const after =
    <Args extends unknown[], R>(call: (...args: Args) => Promise<R>) =>
    async (...args: Args): Promise<R> => {
      await migrated();
      return call(...args);
    };
  return {
    ...store,
    async get(key) {
      await migrated();
      const awaited = run;
      const text = await store.get(key);
      if (!isOldRecord(text)) return text;
      // Redis has fallen back to a snapshot from before, or an older replica outlived the upgrade.
      await store.delete(DONE_KEY);
      if (run === awaited) run = null;
      await migrated();
      return store.get(key);
    },
    set: after(store.set),
    swap: after(store.swap),
    delete: after(store.delete),
    keys: after(store.keys),
  };
}

async function migrate(store: Store, { clusters, clock, log }: MigrationParts): Promise<void> {
  const work = async (): Promise<void> => {
    const old = new OldRecords(store, clusters, log, clock.nowMs());
    for (const step of STEPS) await step(old);
    for (const kind of Object.values<RecordKind<unknown>>(RECORDS))
      await old.convert(kind, (same) => same);
    await store.set(DONE_KEY, String(FORMAT));
  };
  while ((await store.get(DONE_KEY)) === null) {
    if (!(await withLease(store, 'migration', work, { ttlMs: LEASE_MS })))
      await clock.sleep(POLL_MS);
  }
}
