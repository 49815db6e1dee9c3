// Tells people when something goes wrong, once for each cause, and answers Alertmanager's alerts.
import type { Running, Services } from '../../platform/feature.ts';
import { guarded } from '../../platform/http/guarded-route.ts';
import { openTables } from '../../platform/store/record-table.ts';
import type { NodesFeature } from '../nodes/index.ts';
import type { RestartsFeature } from '../restarts/index.ts';
import type { Review } from '../sweep/index.ts';
import { Incidents } from './incidents.ts';
import { INCIDENT_RECORDS } from './records/tables.ts';
import { SNOOZE } from './snooze-command.ts';
import { SnoozeService } from './snooze-service.ts';
import { WebhookResponder } from './webhooks/webhook-responder.ts';
import { webhookRoute } from './webhooks/webhook-route.ts';
import { WebhookService } from './webhooks/webhook-service.ts';

export const INCIDENT_COMMANDS = [SNOOZE];

export interface IncidentsFeature extends Running {
  readonly snoozes: SnoozeService;
  readonly review: Review;
}

export function startIncidents(
  services: Services,
  nodes: NodesFeature,
  { offers }: RestartsFeature,
): IncidentsFeature {
  const { config, store, log } = services;
  const parts = { ...services, ...nodes, offers, tables: openTables(store, INCIDENT_RECORDS, log) };
  const incidents = new Incidents(parts);
  const responder = new WebhookResponder({ ...parts, incidents });
  const webhooks = new WebhookService({ ...parts, incidents, responder });
  const token = config.WEBHOOK_TOKEN;
  return {
    snoozes: new SnoozeService({ ...parts, incidents }),
    review: (cluster, roster, occasion) => incidents.review(cluster, roster, occasion),
    jobs: [incidents.job, ...(token === null ? [] : webhooks.jobs)],
    ...(token !== null && {
      routes: { '/webhooks/alertmanager': guarded(webhookRoute(token, webhooks), log) },
    }),
  };
}

// What other features may use.
export { INCIDENT_RECORDS } from './records/tables.ts';
