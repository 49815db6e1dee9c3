import type { TablesOf } from '../../../platform/store/record-table.ts';
import { alertPostKind, episodesKind, PRESSURE_LOG, PRESSURE_POST, SNOOZES } from './alerts.ts';
import { WEBHOOK_INBOX, WEBHOOK_POST } from './webhooks.ts';

export const INCIDENT_RECORDS = {
  episodes: episodesKind(),
  alertPosts: alertPostKind(),
  pressureLogs: PRESSURE_LOG,
  pressurePosts: PRESSURE_POST,
  snoozes: SNOOZES,
  webhookInbox: WEBHOOK_INBOX,
  /** The result is the post's thread. */
  webhookPosts: WEBHOOK_POST,
};

export type IncidentTables = TablesOf<typeof INCIDENT_RECORDS>;
