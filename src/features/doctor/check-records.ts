import pMap from 'p-map';
import { formatDuration, plural, someOf } from '../../core/node/units.ts';
import { AUDIT_ENTRY } from '../../platform/store/audit-entry.ts';
import { WHOLE_TRAIL } from '../../platform/store/audit-log.ts';
import { decodeRecord, hasOlderFormat, type RecordKind } from '../../platform/store/kind.ts';
import { type Kinds, SET_ASIDE_MS, SET_ASIDE_PREFIX } from '../../platform/store/record-table.ts';
import type { Store } from '../../platform/store/store.ts';
import { type CheckResult, ok, warn } from '../../platform/system/check-result.ts';
import { RESTART_RECORDS } from '../restarts/index.ts';

const KEYS_AT_ONCE = 100;

/** Reads every record by its schema, and changes none. */
export async function checkRecords(store: Store, kinds: Kinds): Promise<CheckResult[]> {
  const damaged: string[] = [];
  let count = 0;
  let unmigrated = 0;
  const check = (kind: RecordKind<unknown>, name: string, text: string | null): void => {
    const isOld = hasOlderFormat(kind, text);
    if (isOld) unmigrated++;
    const decoded = text === null || isOld ? null : decodeRecord(kind, text);
    if (decoded?.isDamaged) damaged.push(`${name} (${decoded.reason})`);
    if (decoded) count++;
  };
  for (const kind of Object.values<RecordKind<unknown>>(kinds)) {
    const keys = await store.keys(`${kind.name}:`);
    await pMap(keys, async (key) => check(kind, key, await store.get(key)), {
      concurrency: KEYS_AT_ONCE,
    });
  }
  const trail = await store.readLog(WHOLE_TRAIL);
  trail.forEach((text, at) => check(AUDIT_ENTRY, `audit entry ${at + 1}`, text));

  const setAside = await store.keys(SET_ASIDE_PREFIX);
  const results = [
    damaged.length === 0
      ? ok(`Its ${plural(count, 'record')} can be read.`)
      : warn(
          `Damaged: ${someOf(damaged, 5)}.`,
          'The bot sets such a record aside when it next reads it, and carries on without it. Check the disk, and what else writes to the store.',
        ),
  ];
  if (unmigrated > 0)
    results.push(ok(`The bot migrates ${plural(unmigrated, 'older record')} when it starts.`));
  if (setAside.length === 0) return results;
  const kept = `Each is kept under that key for ${formatDuration(SET_ASIDE_MS)}. Delete it once you have looked at it.`;
  return [...results, warn(`Damaged, and set aside: ${someOf(setAside, 5)}.`, kept)];
}

/** A restart pod's dry run passes whether or not the bot would create one. */
export async function checkLedgers(store: Store): Promise<CheckResult[]> {
  const kind = RESTART_RECORDS.ledgers;
  const texts = await pMap(await store.keys(`${kind.name}:`), (key) => store.get(key));
  return texts.flatMap((text) => {
    const decoded = text === null || hasOlderFormat(kind, text) ? null : decodeRecord(kind, text);
    if (!decoded || decoded.isDamaged) return [];
    const { cluster, halt, pause } = decoded.value;
    if (!halt && !pause) return [];
    return warn(
      `Restarts in ${cluster} are ${halt ? 'halted' : 'paused'}.`,
      `In Slack, \`history\` says why, and an approver's \`resume ${cluster}\` ends it.`,
    );
  });
}
