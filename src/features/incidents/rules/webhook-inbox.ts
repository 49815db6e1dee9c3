import type { Severity } from '../../../core/node/diagnosis.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../core/node/units.ts';
import type { WebhookAlert } from './webhook-alert.ts';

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
  readonly posted: (Answer & { readonly channel: string }) | null;
}

export interface Answer {
  readonly thread: string;
  /** The severity that it notified people of. Null if it notified nobody. */
  readonly notified: Severity | null;
}

export const EMPTY_INBOX: Inbox = { alerts: [], posts: [] };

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

// In place of a post's id.
const UNTOLD = 'untold';
const NO_NODE = 'no-node';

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
function withinLimit(
  alerts: readonly ReceivedAlert[],
  posts: readonly PlannedPost[],
): readonly ReceivedAlert[] | null {
  const excess = alerts.length - MAX_KEPT_ALERTS;
  if (excess <= 0) return alerts;
  const unposted = unpostedIn(posts);
  const isSpare = (alert: ReceivedAlert): number => Number(alert.isResolved || !alert.place);
  const told = alerts
    .filter(({ postId }) => postId !== null && !unposted.has(postId))
    .sort((a, b) => isSpare(b) - isSpare(a) || a.seenAtMs - b.seenAtMs);
  if (told.length < excess) return null;
  const dropped = new Set(told.slice(0, excess));
  return alerts.filter((alert) => !dropped.has(alert));
}

function unpostedIn(posts: readonly PlannedPost[]): Set<string | null> {
  return new Set(posts.filter(({ posted }) => !posted).map(({ id }) => id));
}

/** A post is kept for as long as any alert that it tells of. Its followers move up when it goes. */
function withAlerts({ posts }: Inbox, alerts: readonly ReceivedAlert[]): Inbox {
  const used = new Set(alerts.flatMap(({ postId, endPostId }) => [postId, endPostId]));
  const nearestKept = (id: string | null): string | null =>
    id === null || used.has(id)
      ? id
      : nearestKept(posts.find((post) => post.id === id)?.joins ?? null);
  const kept = posts.filter(({ id }) => used.has(id));
  return { alerts, posts: kept.map((post) => ({ ...post, joins: nearestKept(post.joins) })) };
}

/** Drops the work that is no longer worth doing, so that a Slack that comes back gets no backlog. */
export function withoutStale(inbox: Inbox, nowMs: number): Inbox {
  const isOlder = (ms: number, atMs: number): boolean => Math.abs(nowMs - atMs) >= ms;
  const unposted = unpostedIn(inbox.posts);
  const late = unpostedIn(inbox.posts.filter(({ plannedAtMs }) => isOlder(STALE_MS, plannedAtMs)));
  const alerts = inbox.alerts.flatMap((alert) => {
    const { postId, endPostId } = alert;
    if (isOlder(KEPT_MS, alert.seenAtMs)) return [];
    const isUntold = postId === null || postId === NO_NODE || unposted.has(postId);
    if (!isUntold) return late.has(endPostId) ? { ...alert, endPostId: UNTOLD } : alert;
    if (alert.isResolved) return { ...alert, postId: UNTOLD, endPostId: UNTOLD };
    return isOlder(STALE_MS, alert.receivedAtMs) ? [] : alert;
  });
  return withAlerts(inbox, alerts);
}

export function isUnplaced({ place, postId }: ReceivedAlert): boolean {
  return place === null && postId === null;
}

/** Notes where alerts belong, by their ids. One with no node is kept, so a repeat costs no search. */
export function withPlaces(inbox: Inbox, places: ReadonlyMap<string, Place | null>): Inbox {
  const alerts = inbox.alerts.map((alert) => {
    const place = isUnplaced(alert) ? places.get(alert.id) : undefined;
    if (place === undefined) return alert;
    return place === null ? { ...alert, postId: NO_NODE } : { ...alert, place };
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
