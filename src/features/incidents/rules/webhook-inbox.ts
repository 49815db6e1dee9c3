import * as z from 'zod';
import { groupBy } from '../../../core/node/group-by.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../core/node/units.ts';
import { isWithin } from '../../../core/time/clock-jump.ts';
import { TextOrNull } from '../../../platform/store/common-schemas.ts';
import type { Written } from '../../../platform/store/kind.ts';
import { StoredWebhookAlert, type WebhookAlert } from './webhook-alert.ts';

/** An alert gets the key of its message before that is sent, so that a crash cannot change it. */
const StoredAnswer = z.object({
  key: z.string(),
  /** `more` sums up the latecomers of a storm. */
  kind: z.enum(['node', 'storm', 'more', 'resolved']),
  atMs: z.number(),
  isPosted: z.boolean(),
  thread: TextOrNull,
});

export const StoredAlert = StoredWebhookAlert.extend({
  receivedAtMs: z.number(),
  /** The latest delivery that had it. */
  seenAtMs: z.number(),
  /** Null until its node is found. It is not certain if a cluster that could have a namesake did not answer. */
  place: z.object({ cluster: z.string(), node: z.string(), isCertain: z.boolean() }).nullable(),
  /** The messages that tell of it, and of its end. */
  answer: StoredAnswer.nullable(),
  end: StoredAnswer.nullable(),
  /** Nothing more will be said of it. It is kept only to know a repeat by. */
  isClosed: z.boolean(),
});

export type Answer = z.infer<typeof StoredAnswer>;
export type ReceivedAlert = Written<z.infer<typeof StoredAlert>>;
export type Place = NonNullable<ReceivedAlert['place']>;
/** The alerts that webhooks have brought, oldest first. */
export type Inbox = readonly ReceivedAlert[];

/** The inbox of the alerts that name no one cluster. No cluster can have this name. */
export const ANY_CLUSTER = '*';

export const MAX_KEPT_ALERTS = 2000;
/** An alert that is silenced when it ends is never reported resolved. A firing one is sent daily. */
export const KEPT_MS = 3 * DAY_MS;
/** An answer that is later than this is no help. Alertmanager sends the alert again if it lasts. */
export const STALE_MS = HOUR_MS;
/** Two Prometheus servers evaluate a rule at different moments. */
const SAME_START_MS = 10 * MINUTE_MS;

export interface Receipt {
  readonly inbox: Inbox;
  /** How many were not known before. */
  readonly added: number;
}

/** Takes in a delivery. Null if so many alerts still wait for their message that it has no room. */
export function receive(
  inbox: Inbox,
  delivered: readonly WebhookAlert[],
  nowMs: number,
): Receipt | null {
  const alerts = inbox.filter(({ seenAtMs }) => isWithin(KEPT_MS, seenAtMs, nowMs));
  const before = alerts.length;
  for (const alert of delivered) {
    const at = alerts.findLastIndex((known) => isSameFiring(known, alert));
    const known = alerts[at];
    if (!known) alerts.push(asReceived(alert, nowMs));
    // A late copy from a second Alertmanager must not bring a resolved alert back.
    else if (known.isResolved || !alert.isResolved) alerts[at] = { ...known, seenAtMs: nowMs };
    else alerts[at] = { ...known, isResolved: true, endsAtMs: alert.endsAtMs, seenAtMs: nowMs };
  }
  const kept = withinLimit(alerts);
  return kept && { inbox: kept, added: alerts.length - before };
}

/** Nobody was told that a resolved one fired, so its end is no news. */
function asReceived(alert: WebhookAlert, nowMs: number): ReceivedAlert {
  const isClosed = alert.isResolved;
  const times = { receivedAtMs: nowMs, seenAtMs: nowMs };
  const clues = isClosed ? [] : alert.clues;
  return { ...alert, ...times, clues, place: null, answer: null, end: null, isClosed };
}

function isSameFiring(known: WebhookAlert, alert: WebhookAlert): boolean {
  if (known.id !== alert.id) return false;
  if (known.startsAtMs === null || alert.startsAtMs === null) {
    return !known.isResolved || alert.isResolved;
  }
  if (known.startsAtMs === alert.startsAtMs) return true;
  const hadEnded = known.isResolved && alert.startsAtMs >= (known.endsAtMs ?? 0);
  return !hadEnded && Math.abs(known.startsAtMs - alert.startsAtMs) < SAME_START_MS;
}

/** Of those that wait for nothing, the nodeless and resolved give way first, then the longest unseen. */
function withinLimit(alerts: Inbox): Inbox | null {
  const excess = alerts.length - MAX_KEPT_ALERTS;
  if (excess <= 0) return alerts;
  const isSpare = (alert: ReceivedAlert): number => Number(alert.isResolved || !alert.place);
  const told = alerts
    .filter(({ isClosed, answer }) => isClosed || answer?.isPosted)
    .sort((a, b) => isSpare(b) - isSpare(a) || a.seenAtMs - b.seenAtMs);
  if (told.length < excess) return null;
  const dropped = new Set(told.slice(0, excess));
  return alerts.filter((alert) => !dropped.has(alert));
}

/** Drops the work that is no longer worth doing, so that a Slack that comes back gets no backlog. */
export function withoutStale(inbox: Inbox, nowMs: number): Inbox {
  return inbox.flatMap((alert) => {
    const { answer, end } = alert;
    if (!isWithin(KEPT_MS, alert.seenAtMs, nowMs)) return [];
    if (answer?.isPosted) {
      const isLate = end && !end.isPosted && !isWithin(STALE_MS, end.atMs, nowMs);
      return isLate ? { ...alert, end: null, isClosed: true } : alert;
    }
    if (alert.isResolved) return { ...alert, answer: null, isClosed: true };
    return isWithin(STALE_MS, alert.receivedAtMs, nowMs) ? alert : [];
  });
}

export function isUnplaced({ place, isClosed }: ReceivedAlert): boolean {
  return place === null && !isClosed;
}

/** Notes where alerts belong, by their ids. One with no node is kept, so a repeat costs no search. */
export function withPlaces(inbox: Inbox, places: ReadonlyMap<string, Place | null>): Inbox {
  return inbox.map((alert) => {
    const place = isUnplaced(alert) ? places.get(alert.id) : undefined;
    return place === undefined ? alert : { ...alert, place, isClosed: place === null };
  });
}

/** The answers that are not posted yet, each with its alerts. */
export function unposted(
  inbox: Inbox,
): { answer: Answer; alerts: [ReceivedAlert, ...ReceivedAlert[]] }[] {
  const byKey = groupBy(inbox, ({ answer, end }) => (end ?? answer)?.key);
  return [...byKey.values()].flatMap((alerts) => {
    const answer = alerts[0].end ?? alerts[0].answer;
    return answer && !answer.isPosted ? { answer, alerts } : [];
  });
}

export function withPosted(inbox: Inbox, key: string, thread: string): Inbox {
  const posted = (answer: Answer | null): Answer | null =>
    answer?.key === key ? { ...answer, isPosted: true, thread } : answer;
  return inbox.map((alert) => ({ ...alert, answer: posted(alert.answer), end: posted(alert.end) }));
}

export function nodesOfAlerts(alerts: Inbox): string[] {
  return [...new Set(alerts.flatMap(({ place }) => place?.node ?? []))];
}
