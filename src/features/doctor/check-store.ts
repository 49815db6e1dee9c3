import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { messageOf } from '../../core/node/problem.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import { openDriver, type StoreSettings } from '../../platform/store/open-store.ts';
import type { Kinds } from '../../platform/store/record-table.ts';
import { redisConnection } from '../../platform/store/redis-connection.ts';
import { checked, type CheckResult, fail, ok, warn } from '../../platform/system/check-result.ts';
import { SILENT_LOG } from '../../platform/system/log.ts';
import { checkLedgers, checkRecords } from './check-records.ts';

export async function checkStore(config: StoreSettings, kinds: Kinds): Promise<CheckResult[]> {
  const store = await openDriver(config, SILENT_LOG);
  let records: CheckResult[];
  try {
    // A swap, since it needs scripts, which some Redis users may not run.
    const key = `doctor/${randomUUID()}`;
    await store.swap(key, null, 'probe', MINUTE_MS);
    await store.delete(key);
    records = await checked(async () => [
      ...(await checkRecords(store, kinds)),
      ...(await checkLedgers(store)),
    ]);
  } finally {
    await store.close();
  }
  if (config.REDIS_URL === null) {
    return [
      ok(`SQLite in ${resolve(config.DATA_DIR)} takes writes. It serves one replica.`),
      ...records,
    ];
  }
  return [ok('Redis takes writes.'), ...(await checkDurability(config)), ...records];
}

const AT_STAKE = 'a pause, a halt or the audit trail could be lost';

async function checkDurability(config: StoreSettings): Promise<CheckResult[]> {
  try {
    const { readRedisInfo } = await import('../../platform/store/redis-info.ts');
    const field = await readRedisInfo(redisConnection(config));
    return [
      eviction(field('maxmemory_policy')),
      persistence(field('aof_enabled'), Number(field('connected_slaves'))),
    ];
  } catch (error) {
    return [unknown(`how it keeps data (${messageOf(error)})`)];
  }
}

function eviction(policy: string | undefined): CheckResult {
  if (policy === undefined) return unknown('whether it evicts keys');
  if (policy === 'noeviction') return ok('Redis evicts nothing.');
  return fail(
    `Redis evicts keys (${policy}), so ${AT_STAKE}.`,
    'Set `maxmemory-policy noeviction`.',
  );
}

function persistence(appendOnly: string | undefined, replicas: number): CheckResult {
  if (appendOnly === undefined) return unknown('whether it persists');
  if (appendOnly === '1') return ok('Redis persists each change.');
  const text = `Redis has no append-only file, so when it restarts ${AT_STAKE}.`;
  // Some hosted ones offer only replication.
  if (replicas > 0) return warn(text, 'Set `appendonly yes`, or make sure that it fails over.');
  return fail(text, 'Set `appendonly yes`.');
}

function unknown(what: string): CheckResult {
  return warn(
    `Redis does not say ${what}.`,
    'Check yourself that it has `appendonly yes` and `maxmemory-policy noeviction`.',
  );
}
