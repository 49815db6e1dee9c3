import * as z from 'zod';
import { TextOrNull } from './common-schemas.ts';
import { recordKind, type Written } from './kind.ts';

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
export const StoredEntry = z.object({
  at: z.iso.datetime(),
  /** Counts up within a cluster's restarts. It is 0 for an inspection. */
  sequence: z.number(),
  cluster: z.string(),
  node: TextOrNull,
  requestId: TextOrNull,
  event: z.enum(AUDIT_EVENTS),
  /** A Slack user id; null for the bot itself. */
  by: TextOrNull,
  text: z.string(),
  /** Present where the entry is about containerd, and not the kubelet. */
  component: z.literal('runtime').optional(),
  /** Present where the restart rests on a standing approval, with its approvers' user ids. */
  grant: z.object({ id: z.string(), approvers: z.array(z.string()) }).optional(),
});
export type AuditEntry = Written<z.infer<typeof StoredEntry>>;

export const AUDIT_ENTRY = recordKind<AuditEntry>('audit', StoredEntry, {
  // The trail is never rewritten, and an entry that is added twice must be the same text.
  format: 1,
});

export function oldestFirst(a: AuditEntry, b: AuditEntry): number {
  return Date.parse(a.at) - Date.parse(b.at) || a.sequence - b.sequence;
}
