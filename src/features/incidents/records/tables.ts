import { z } from 'zod';
import { UNCHANGED } from '../../../platform/store/common-schemas.ts';
import { type RecordKind, wholeItems } from '../../../platform/store/kind.ts';
import type { TablesOf } from '../../../platform/store/record-table.ts';
import { type Incident, IncidentSchema } from '../rules/incident.ts';
import { type Snooze, StoredSnooze } from '../rules/snoozes.ts';
import { type Inbox, KEPT_MS, StoredAlert } from '../rules/webhook-inbox.ts';

const INCIDENTS: RecordKind<readonly Incident[], readonly Incident[]> = {
  name: 'incidents',
  schema: z.array(IncidentSchema),
  ...UNCHANGED,
  replacement: wholeItems(IncidentSchema),
};

const SNOOZES: RecordKind<readonly Snooze[], readonly Snooze[]> = {
  name: 'snoozes',
  schema: z.array(StoredSnooze),
  ...UNCHANGED,
  replacement: wholeItems(StoredSnooze),
};

const INBOX: RecordKind<Inbox, Inbox> = {
  name: 'webhook-alerts',
  schema: z.array(StoredAlert),
  ttlMs: KEPT_MS,
  ...UNCHANGED,
  replacement: wholeItems(StoredAlert),
};

export const INCIDENT_RECORDS = {
  /** By `CLUSTER/CHANNEL`: a new alert channel has heard nothing, and has none of the old threads. */
  incidents: INCIDENTS,
  snoozes: SNOOZES,
  /** By the cluster that an alert or its webhook names. */
  inboxes: INBOX,
};

export type IncidentTables = TablesOf<typeof INCIDENT_RECORDS>;
