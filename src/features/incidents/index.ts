// Tells people when something goes wrong, once for each cause, and answers Alertmanager's alerts.
import type { Running, Services } from '../../platform/feature.ts';
import { guarded } from '../../platform/http/guarded-route.ts';
import { openTables } from '../../platform/store/record-table.ts';
import type { NodesFeature } from '../nodes/index.ts';
import type { RestartsFeature } from '../restarts/index.ts';
import type { Review } from '../sweep/index.ts';
import { Alerter } from './alerter.ts';
import { INCIDENT_RECORDS } from './records/tables.ts';
import { SlackPublisher } from './slack-publisher.ts';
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
  { config, clusters, catalogue, store, jobs, access, messenger, metrics, clock, log }: Services,
  { nodes, checker, timeline, recallPod }: NodesFeature,
  { offers, requestsOf }: RestartsFeature,
): IncidentsFeature {
  const tables = openTables(store, INCIDENT_RECORDS, log);
  const publisher = new SlackPublisher(messenger);
  const alerter = new Alerter({ tables, nodes, offers, publisher, timeline, clock, log });
  const responder = new WebhookResponder({
    tables,
    checker,
    nodes,
    requestsOf,
    offers,
    recallPod,
    publisher,
    timeline,
    clock,
  });
  const count = metrics.countWebhookAlerts;
  const webhooks = new WebhookService({
    clusters,
    tables,
    responder,
    publisher,
    recallPod,
    jobs,
    count,
    clock,
    log,
  });
  const token = config.WEBHOOK_TOKEN;
  return {
    snoozes: new SnoozeService({ access, tables, nodes, catalogue, timeline, clock }),
    review: (...what) => alerter.review(...what),
    ...(token !== null && {
      jobs: [webhooks.job],
      routes: { '/webhooks/alertmanager': guarded(webhookRoute(token, webhooks), log) },
    }),
  };
}

// What other features may use.
export { INCIDENT_RECORDS } from './records/tables.ts';
