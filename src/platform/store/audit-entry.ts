export const AUDIT_EVENTS = [
  'requested',
  'emergency',
  'approved',
  'denied',
  'started',
  'paused',
  'resumed',
  'halted',
  'rollout-stopped',
  'rollout-ended',
  'grant-suspended',
  'grant-ended',
  'restarted',
  'declined',
  'cancelled',
  'expired',
  'refused',
  'superseded',
  'node-gone',
  'never-ran',
  'failed',
  'inspection',
] as const;
export type AuditEvent = (typeof AUDIT_EVENTS)[number];

/** `kubelet-check audit --json` prints these as they are, so every field is public. */
export interface AuditEntry {
  /** ISO 8601 */
  readonly at: string;
  /** Counts up within a cluster's restarts. It is 0 for an inspection. */
  readonly sequence: number;
  readonly cluster: string;
  readonly node: string | null;
  readonly requestId: string | null;
  readonly event: AuditEvent;
  /** A Slack user id; null for the bot itself. */
  readonly by: string | null;
  readonly text: string;
  /** Present where the entry is about containerd, and not the kubelet. */
  readonly component?: 'runtime';
  /** Present where the restart rests on a standing approval, with its approvers' user ids. */
  readonly grant?: { readonly id: string; readonly approvers: readonly string[] };
}

export function oldestFirst(a: AuditEntry, b: AuditEntry): number {
  return Date.parse(a.at) - Date.parse(b.at) || a.sequence - b.sequence;
}

/** The append-only trail of what was asked, approved and done. */
export interface AuditLog {
  /** Safe to repeat. */
  append(entry: AuditEntry): Promise<void>;
  /** Oldest first. `node` needs `cluster`. */
  read(query?: AuditQuery): Promise<AuditEntry[]>;
}

export interface AuditQuery {
  readonly cluster?: string;
  readonly node?: string;
  readonly sinceMs?: number;
  /** Only this many of the newest entries. */
  readonly last?: number;
}
