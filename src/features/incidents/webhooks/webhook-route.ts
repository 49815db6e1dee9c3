import type { IncomingMessage } from 'node:http';
import getRawBody from 'raw-body';
import { ProblemError } from '../../../core/node/problem.ts';
import { parseJson } from '../../../core/node/text.ts';
import { MIB, formatBytes } from '../../../core/node/units.ts';
import type { WebhookService } from './webhook-service.ts';
import type { GuardedRoute } from '../../../platform/http/guarded-route.ts';

/** A thousand of Grafana's alerts, which are the larger kind, fit. */
export const MAX_BODY_BYTES = 4 * MIB;

/** `POST /webhooks/alertmanager[?cluster=NAME]` */
export function webhookRoute(token: string, webhooks: WebhookService): GuardedRoute {
  return {
    method: 'POST',
    setting: 'WEBHOOK_TOKEN',
    token,
    answer: async (request, query) =>
      webhooks.receive(parseJson(await readBody(request)), query.get('cluster')),
  };
}

async function readBody(request: IncomingMessage): Promise<string> {
  const length = request.headers['content-length'];
  try {
    return await getRawBody(request, { length, limit: MAX_BODY_BYTES, encoding: 'utf8' });
  } catch (error) {
    if ((error as getRawBody.RawBodyError).type !== 'entity.too.large') throw error;
    // The rest is discarded, so that a sender who is still writing gets to read the refusal.
    request.resume();
    throw new ProblemError({
      code: 'body-too-large',
      cause: `The body is larger than ${formatBytes(MAX_BODY_BYTES)}.`,
      next: "Set the receiver's `max_alerts` to 1000.",
    });
  }
}
