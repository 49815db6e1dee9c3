import type { RequestListener } from 'node:http';
import type { Config } from '../platform/config/types.ts';
import type { Log } from '../platform/system/log-port.ts';
import type { UseCases } from './use-cases.ts';
import { diagnosesRoute } from '../features/sweep/diagnoses-route.ts';
import { guarded } from '../platform/http/guarded-route.ts';
import { webhookRoute } from '../features/incidents/webhooks/webhook-route.ts';

/** By path. A route exists only once its token is set. */
export function routesForPrograms(
  { WEBHOOK_TOKEN, API_TOKEN }: Config,
  { webhooks, diagnoses }: Pick<UseCases, 'webhooks' | 'diagnoses'>,
  log: Log,
): ReadonlyMap<string, RequestListener> {
  const routes = new Map<string, RequestListener>();
  if (WEBHOOK_TOKEN !== null) {
    routes.set('/webhooks/alertmanager', guarded(webhookRoute(WEBHOOK_TOKEN, webhooks), log));
  }
  if (API_TOKEN !== null) {
    routes.set('/api/v1/diagnoses', guarded(diagnosesRoute(API_TOKEN, diagnoses), log));
  }
  return routes;
}
