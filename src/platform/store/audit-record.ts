import { z } from 'zod';
import { AUDIT_EVENTS, type AuditEntry } from './audit-entry.ts';
import { TextOrNull, UNCHANGED } from './common-schemas.ts';
import type { RecordKind } from './kind.ts';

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

export const AUDIT_ENTRY: RecordKind<AuditEntry, z.infer<typeof StoredEntry>> = {
  name: 'audit',
  // The trail is never rewritten, and an entry that is added twice must be the same text.
  format: 1,
  schema: StoredEntry,
  ...UNCHANGED,
};
