import type { Outcome } from '../../features/restarts/rules/restart-request.ts';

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
  | 'grant-suspended'
  | 'grant-ended'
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
  /** Present where the entry is about containerd, and not the kubelet. */
  readonly component?: 'runtime';
  /** Present where the restart rests on a standing approval, with its approvers' user ids. */
  readonly grant?: { readonly id: string; readonly approvers: readonly string[] };
}

export function oldestFirst(a: AuditEntry, b: AuditEntry): number {
  return Date.parse(a.at) - Date.parse(b.at) || a.sequence - b.sequence;
}
