import { createHash } from 'node:crypto';
import * as z from 'zod';
import {
  cluesIn,
  clusterIn,
  type Labels,
  type OwnLabels,
} from '../../../core/node/alert-labels.ts';
import { ProblemError } from '../../../core/node/problem.ts';
import { truncate } from '../../../core/node/units.ts';
import { NumberOrNull, TextOrNull } from '../../../platform/store/common-schemas.ts';
import type { Written } from '../../../platform/store/kind.ts';

const StoredClue = z.union([
  z.object({ kind: z.literal('node'), name: z.string() }),
  z.object({
    kind: z.literal('pod'),
    namespace: TextOrNull,
    name: z.string(),
    isSubject: z.boolean(),
  }),
]);

export const StoredWebhookAlert = z.object({
  /** The same for the same labels, whichever replica of Prometheus raised it. */
  id: z.string(),
  name: z.string(),
  summary: TextOrNull,
  startsAtMs: NumberOrNull,
  isResolved: z.boolean(),
  /** Null while it fires. */
  endsAtMs: NumberOrNull,
  /** As its labels name it, and as the webhook's URL does. */
  cluster: z.object({ label: TextOrNull, fallback: TextOrNull }),
  clues: z.array(StoredClue),
});

/** An alert from Alertmanager or Grafana, cut down to what the bot uses. All of it is untrusted. */
export type WebhookAlert = Written<z.infer<typeof StoredWebhookAlert>>;

export interface Delivered {
  readonly alerts: readonly WebhookAlert[];
  /** How many were past the limit, or were not alerts. */
  readonly skipped: number;
}

export const MAX_ALERTS_PER_DELIVERY = 1000;
const MAX_CLUES = 4;

/** What tells one Prometheus of a pair from the other. */
const REPLICA_LABELS = new Set(['prometheus_replica', 'replica', '__replica__']);

const Texts = z.record(z.string(), z.string());
const Body = z.object({ status: z.unknown().optional(), alerts: z.array(z.unknown()) });
const Alert = z.object({
  status: z.enum(['firing', 'resolved']).optional(),
  labels: Texts,
  annotations: Texts.nullish().catch(null),
  startsAt: z.string().nullish(),
  endsAt: z.string().nullish(),
});

/** Reads the body of Alertmanager's webhook, or of Grafana's, which has the same shape. */
export function readDelivery(json: unknown, own: OwnLabels, fallback: string | null): Delivered {
  const body = Body.safeParse(json).data;
  const read = (body?.alerts ?? []).slice(0, MAX_ALERTS_PER_DELIVERY);
  const valid = read.flatMap((each) => Alert.safeParse(each).data ?? []);
  if (!body || (read.length > 0 && valid.length === 0)) {
    throw new ProblemError({
      code: 'bad-webhook',
      cause: 'The body is not JSON with a list of `alerts` that have `labels`.',
      next: "Send Alertmanager's or Grafana's own payload, not a custom one.",
    });
  }
  const alerts = valid.map(({ status = body.status, labels, annotations, startsAt, endsAt }) => ({
    id: idOf(labels, fallback),
    name: oneLine(labels.alertname || 'An alert', 80),
    summary: oneLine(annotations?.summary ?? annotations?.description ?? '', 200) || null,
    startsAtMs: timeOf(startsAt),
    isResolved: status === 'resolved',
    endsAtMs: status === 'resolved' ? timeOf(endsAt) : null,
    cluster: { label: clusterIn(labels, own), fallback },
    clues: cluesIn(labels, own).slice(0, MAX_CLUES),
  }));
  return { alerts, skipped: body.alerts.length - alerts.length };
}

function idOf(labels: Labels, cluster: string | null): string {
  const own = Object.entries(labels).filter(([name]) => !REPLICA_LABELS.has(name));
  const text = JSON.stringify([cluster, own.sort(([a], [b]) => (a < b ? -1 : 1))]);
  return createHash('sha256').update(text).digest('hex').slice(0, 20);
}

function oneLine(text: string, maxLength: number): string {
  return truncate(text.replaceAll(/[\s\p{Cc}]+/gu, ' ').trim(), maxLength);
}

/** Go writes a time that is not set as the year 1. */
function timeOf(text: string | null | undefined): number | null {
  const atMs = Date.parse(text ?? '');
  return atMs > 0 ? atMs : null;
}
