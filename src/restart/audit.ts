import { decodeRecord, encodeRecord } from '../store/records.ts';
import type { LogRange, Store } from '../store/store.ts';
import type { Outcome } from './request.ts';

export type AuditEvent =
  | 'requested'
  | 'emergency'
  | 'approved'
  | 'denied'
  | 'started'
  | 'paused'
  | 'resumed'
  | 'halted'
  | 'rollout-stopped'
  | 'rollout-ended'
  | Outcome['kind'];

/** `kubelet-check audit --json` prints these as they are, so every field is public. */
export interface AuditEntry {
  /** ISO 8601 */
  readonly at: string;
  /** Counts up within a cluster. */
  readonly sequence: number;
  readonly cluster: string;
  readonly node: string | null;
  readonly requestId: string | null;
  readonly event: AuditEvent;
  /** A Slack user id; null for the bot itself. */
  readonly by: string | null;
  readonly text: string;
}

const ALL = 'audit';

/** The append-only trail: one log of everything, and one each per cluster and per node. */
export class Audit {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Safe to repeat. */
  async append(entry: AuditEntry): Promise<void> {
    const logs = [
      ALL,
      logOf(entry.cluster),
      ...(entry.node ? [logOf(entry.cluster, entry.node)] : []),
    ];
    const text = encodeRecord(entry);
    await Promise.all(logs.map((log) => this.#store.append(log, Date.parse(entry.at), text)));
  }

  /** Oldest first. */
  async read({
    cluster,
    node,
    ...range
  }: LogRange & { readonly cluster?: string; readonly node?: string } = {}): Promise<AuditEntry[]> {
    const texts = await this.#store.readLog(cluster ? logOf(cluster, node) : ALL, range);
    return texts.map((text) => decodeRecord<AuditEntry>(text)).toSorted(inOrder);
  }

  /** The restarts that were carried out, well or badly. */
  async restartsSince(
    cluster: string,
    sinceMs: number,
  ): Promise<{ node: string; atMs: number; outcome: 'restarted' | 'failed' }[]> {
    return (await this.read({ cluster, sinceMs })).flatMap(({ node, at, event }) =>
      node && (event === 'restarted' || event === 'failed')
        ? [{ node, atMs: Date.parse(at), outcome: event }]
        : [],
    );
  }
}

export function inOrder(a: AuditEntry, b: AuditEntry): number {
  return Date.parse(a.at) - Date.parse(b.at) || a.sequence - b.sequence;
}

function logOf(cluster: string, node?: string): string {
  return node ? `${ALL}:${cluster}/${node}` : `${ALL}:${cluster}`;
}
