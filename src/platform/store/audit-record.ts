import { z } from 'zod';
import { AUDIT_EVENTS, type AuditEntry } from './audit-entry.ts';
import { TextOrNull } from './common-schemas.ts';
import { recordKind } from './kind.ts';

export const StoredEntry = z.object({
  at: z.iso.datetime(),
  sequence: z.number(),
  cluster: z.string(),
  node: TextOrNull,
  requestId: TextOrNull,
  event: z.enum(AUDIT_EVENTS),
  by: TextOrNull,
  text: z.string(),
  component: z.literal('runtime').optional(),
  grant: z.object({ id: z.string(), approvers: z.array(z.string()) }).optional(),
});

export const AUDIT_ENTRY = recordKind<AuditEntry>('audit', StoredEntry, {
  // The trail is never rewritten, and an entry that is added twice must be the same text.
  format: 1,
});
