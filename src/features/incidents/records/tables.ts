import * as z from 'zod';
import { listKind, recordKind, wholeItems } from '../../../platform/store/kind.ts';
import type { TablesOf } from '../../../platform/store/record-table.ts';
import { type Incident, IncidentSchema } from '../rules/incident.ts';
import { type Snooze, StoredSnooze } from '../rules/snoozes.ts';
import { type Inbox, KEPT_MS, StoredAlert } from '../rules/webhook-inbox.ts';

export const INCIDENT_RECORDS = {
  /** By `CLUSTER/CHANNEL`: a new alert channel has heard nothing, and has none of the old threads. */
  incidents: listKind<Incident>('incidents', IncidentSchema),
  snoozes: listKind<Snooze>('snoozes', StoredSnooze),
  /** By the cluster that an alert or its webhook names. */
  inboxes: recordKind<Inbox>('webhook-alerts', z.array(StoredAlert), {
    ttlMs: KEPT_MS,
    replacement: wholeItems(StoredAlert),
  }),
};

export type IncidentTables = TablesOf<typeof INCIDENT_RECORDS>;
