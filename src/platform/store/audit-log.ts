import { truncate } from '../../core/node/units.ts';
import type { Log } from '../system/log.ts';
import { AUDIT_ENTRY, type AuditEntry, oldestFirst } from './audit-entry.ts';
import { decodeRecord, encodeRecord } from './kind.ts';
import type { LogRange, Store } from './store.ts';

export const WHOLE_TRAIL = 'audit';

interface AuditQuery extends LogRange {
  readonly cluster?: string;
  /** It needs `cluster`. */
  readonly node?: string;
}

/** The trail of what was asked, approved and done: one log of it all, and one for each cluster and node. */
export class AuditLog {
  readonly #store: Store;
  readonly #log: Log;

  constructor(store: Store, log: Log) {
    this.#store = store;
    this.#log = log;
  }

  /** Safe to repeat. */
  async append(entry: AuditEntry): Promise<void> {
    const { cluster, node, at } = entry;
    const logs = [WHOLE_TRAIL, logOf(cluster), ...(node ? [logOf(cluster, node)] : [])];
    const text = encodeRecord(AUDIT_ENTRY, entry);
    await Promise.all(logs.map((log) => this.#store.append(log, Date.parse(at), text)));
  }

  /** Oldest first. A damaged entry is named and skipped, but stays: the trail is never changed. */
  async read({ cluster, node, ...range }: AuditQuery = {}): Promise<AuditEntry[]> {
    const name = cluster ? logOf(cluster, node) : WHOLE_TRAIL;
    const entries = (await this.#store.readLog(name, range)).flatMap((text) => {
      const decoded = decodeRecord(AUDIT_ENTRY, text);
      if (!decoded.isDamaged) return [decoded.value];
      const damage = { record: name, reason: decoded.reason, entry: truncate(text, 300) };
      this.#log.error(damage, 'A damaged audit entry was skipped');
      return [];
    });
    return entries.toSorted(oldestFirst);
  }
}

function logOf(cluster: string, node?: string): string {
  return node ? `${WHOLE_TRAIL}:${cluster}/${node}` : `${WHOLE_TRAIL}:${cluster}`;
}
