import type { Outcome } from './restart-request.ts';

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

export function oldestFirst(a: AuditEntry, b: AuditEntry): number {
  return Date.parse(a.at) - Date.parse(b.at) || a.sequence - b.sequence;
}
