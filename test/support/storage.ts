import { RECORDS } from '../../src/features/doctor/index.ts';
import { openNodes } from '../../src/features/nodes/index.ts';
import { AuditLog } from '../../src/platform/store/audit-log.ts';
import { openTables } from '../../src/platform/store/record-table.ts';
import type { Store } from '../../src/platform/store/store.ts';
import { SILENT_LOG } from '../../src/platform/system/log.ts';

/** The bot's tables, audit trail and node repository on a store. */
export const storageOn = (store: Store, log = SILENT_LOG) => ({
  ...openNodes(store, log),
  tables: openTables(store, RECORDS, log),
  audit: new AuditLog(store, log),
});
