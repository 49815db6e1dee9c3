import { DAY_MS, MINUTE_MS } from '../model/units.ts';
import type { WebhookAlert } from '../model/webhook-alert.ts';

/** The alerts that webhooks have brought, and the messages about them. One record serves the bot. */
export interface Inbox {
  /** Oldest first. */
  readonly alerts: readonly ReceivedAlert[];
  readonly posts: readonly PlannedPost[];
}

export interface ReceivedAlert extends WebhookAlert {
  readonly receivedAtMs: number;
  /** The latest delivery that had it. */
  readonly seenAtMs: number;
  /** Null until its node is found. */
  readonly place: Place | null;
  /** The posts that tell of it, and of its end. Null until one is planned. */
  readonly postId: string | null;
  readonly endPostId: string | null;
}

export interface Place {
  readonly cluster: string;
  readonly node: string;
  /** False if a cluster that could have a node of the same name did not answer. */
  readonly isCertain: boolean;
}

/** A message is planned in the store before it is posted, so that a crash cannot change its id. */
export interface PlannedPost {
  readonly id: string;
  readonly kind: 'node' | 'storm' | 'resolved';
  readonly cluster: string;
  readonly plannedAtMs: number;
  /** The earlier post whose thread it joins. */
  readonly joins: string | null;
  /** Null until it is posted. */
  readonly posted: { readonly channel: string; readonly thread: string } | null;
}

export const EMPTY_INBOX: Inbox = { alerts: [], posts: [] };

export const MAX_KEPT_ALERTS = 2000;
/** An alert that is silenced when it ends is never reported resolved. A firing one is sent daily. */
export const KEPT_MS = 3 * DAY_MS;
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
  const alerts = inbox.alerts.filter(({ seenAtMs }) => Math.abs(nowMs - seenAtMs) < KEPT_MS);
  const before = alerts.length;
  for (const alert of delivered) {
    const at = alerts.findLastIndex((known) => isSameFiring(known, alert));
    const known = alerts[at];
    if (!known) alerts.push(asReceived(alert, nowMs));
    // A late copy from a second Alertmanager must not bring a resolved alert back.
    else if (known.isResolved || !alert.isResolved) alerts[at] = { ...known, seenAtMs: nowMs };
    else alerts[at] = { ...known, isResolved: true, endsAtMs: alert.endsAtMs, seenAtMs: nowMs };
  }
  const kept = withinLimit(alerts, inbox.posts);
  return kept && { inbox: withAlerts(inbox, kept), added: alerts.length - before };
}

function asReceived(alert: WebhookAlert, nowMs: number): ReceivedAlert {
  const times = { receivedAtMs: nowMs, seenAtMs: nowMs };
  // Nobody was told that it fired, so its end is no news. It is kept only to know a late copy by.
  const clues = alert.isResolved ? [] : alert.clues;
  const postId = alert.isResolved ? UNTOLD : null;
  return { ...alert, ...times, clues, place: null, postId, endPostId: postId };
}

const UNTOLD = 'untold';

function isSameFiring(known: WebhookAlert, alert: WebhookAlert): boolean {
  if (known.id !== alert.id) return false;
  if (known.startsAtMs === null || alert.startsAtMs === null) {
    return !known.isResolved || alert.isResolved;
  }
  if (known.startsAtMs === alert.startsAtMs) return true;
  const hadEnded = known.isResolved && alert.startsAtMs >= (known.endsAtMs ?? 0);
  return !hadEnded && Math.abs(known.startsAtMs - alert.startsAtMs) < SAME_START_MS;
}

/** Of those that have been told, the resolved give way first, and then the longest unseen. */
function withinLimit(
  alerts: readonly ReceivedAlert[],
  posts: readonly PlannedPost[],
): readonly ReceivedAlert[] | null {
  const excess = alerts.length - MAX_KEPT_ALERTS;
  if (excess <= 0) return alerts;
  const unposted = new Set(posts.filter(({ posted }) => !posted).map(({ id }) => id));
  const told = alerts
    .filter(({ postId }) => postId !== null && !unposted.has(postId))
    .sort((a, b) => Number(b.isResolved) - Number(a.isResolved) || a.seenAtMs - b.seenAtMs);
  if (told.length < excess) return null;
  const dropped = new Set(told.slice(0, excess));
  return alerts.filter((alert) => !dropped.has(alert));
}

/** A post is kept for as long as any alert that it tells of. */
function withAlerts({ posts }: Inbox, alerts: readonly ReceivedAlert[]): Inbox {
  const used = new Set(alerts.flatMap(({ postId, endPostId }) => [postId, endPostId]));
  return { alerts, posts: posts.filter(({ id }) => used.has(id)) };
}

export function isUnplaced({ place, postId }: ReceivedAlert): boolean {
  return place === null && postId === null;
}

/** Notes where alerts belong, by their ids. One that belongs nowhere is forgotten. */
export function withPlaces(inbox: Inbox, places: ReadonlyMap<string, Place | null>): Inbox {
  const alerts = inbox.alerts.flatMap((alert) => {
    const place = isUnplaced(alert) ? places.get(alert.id) : undefined;
    if (place === undefined) return alert;
    return place === null ? [] : { ...alert, place };
  });
  return { ...inbox, alerts };
}

export function withPosted(inbox: Inbox, id: string, posted: PlannedPost['posted']): Inbox {
  const posts = inbox.posts.map((post) => (post.id === id ? { ...post, posted } : post));
  return { ...inbox, posts };
}

export function alertsOf({ alerts }: Inbox, { id }: PlannedPost): ReceivedAlert[] {
  return alerts.filter(({ postId, endPostId }) => postId === id || endPostId === id);
}
