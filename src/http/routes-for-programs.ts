import type { RequestListener } from 'node:http';
import type { Config } from '../model/settings.ts';
import type { Log } from '../services/ports/log.ts';
import type { UseCases } from '../services/use-cases.ts';
import { diagnosesRoute } from './diagnoses-route.ts';
import { guarded } from './guarded-route.ts';
import { webhookRoute } from './webhook-route.ts';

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
