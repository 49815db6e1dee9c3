// Which of a webhook's alerts share a message, and when.
import { groupBy } from '../../../core/node/group-by.ts';
import { MINUTE_MS, SECOND_MS } from '../../../core/node/units.ts';
import { isWithin } from '../../../core/time/clock-jump.ts';
import { type Answer, type Inbox, nodesOfAlerts, type ReceivedAlert } from './webhook-inbox.ts';

/** A storm can come as one delivery for each node, so the first of them wait for the rest. */
const GATHER = { quietMs: SECOND_MS, longestMs: 10 * SECOND_MS };
/** With more nodes or more answers than this within the window, a cluster gets a summary. */
export const STORM_LIMITS = { nodes: 5, answers: 10, windowMs: 10 * MINUTE_MS };
/** The least time between two summaries in a storm's thread, or two notes of what has resolved. */
const REPLY_GAP_MS = MINUTE_MS;

interface Batch {
  readonly kind: Answer['kind'];
  readonly alerts: Inbox;
}

/** Whether alerts have come so recently that more are likely on their way. */
export function isGathering(inbox: Inbox, nowMs: number): boolean {
  const waiting = inbox.filter(isWaiting);
  return (
    waiting.some(({ receivedAtMs }) => Math.abs(nowMs - receivedAtMs) < GATHER.quietMs) &&
    waiting.every(({ receivedAtMs }) => Math.abs(nowMs - receivedAtMs) < GATHER.longestMs)
  );
}

/** Gives an answer to each alert, and to each end of one, whose time has come. */
export function withAnswers(inbox: Inbox, nowMs: number): Inbox {
  const byCluster = isGathering(inbox, nowMs)
    ? []
    : groupBy(inbox, ({ place }) => place?.cluster).values();
  const byThread = groupBy(inbox, ({ answer }) => answer?.thread).values();
  const batches = [
    ...[...byCluster].flatMap((alerts) => firing(alerts, nowMs)),
    ...[...byThread].flatMap((alerts) => resolved(alerts, nowMs)),
  ];
  const changed = new Map<ReceivedAlert, ReceivedAlert>();
  for (const { kind, alerts } of batches) {
    const key = `${kind}/${nowMs}/${alerts[0]?.id}`;
    const answer = { key, kind, atMs: nowMs, isPosted: false, thread: null };
    for (const alert of alerts)
      changed.set(alert, kind === 'resolved' ? { ...alert, end: answer } : { ...alert, answer });
  }
  return inbox.map((alert) => changed.get(alert) ?? alert);
}

function isWaiting({ place, answer, isClosed }: ReceivedAlert): boolean {
  return place !== null && answer === null && !isClosed;
}

/** For one cluster's alerts. A reply waits until what it follows is posted. */
function firing(alerts: Inbox, nowMs: number): Batch[] {
  const waiting = alerts.filter(isWaiting);
  if (waiting.length === 0) return [];
  const answered = (kind: Answer['kind'], withinMs = STORM_LIMITS.windowMs): Inbox =>
    alerts.filter(({ answer }) => answer?.kind === kind && isWithin(withinMs, answer.atMs, nowMs));
  const [storm] = answered('storm');
  if (storm) {
    const isTooSoon =
      [...answered('storm', REPLY_GAP_MS), ...answered('more', REPLY_GAP_MS)].length > 0;
    return isTooSoon || !storm.answer?.isPosted ? [] : [{ kind: 'more', alerts: waiting }];
  }
  const earlier = answered('node');
  const byNode = [...groupBy(waiting, ({ place }) => place?.node)];
  const isStorm =
    nodesOfAlerts([...earlier, ...waiting]).length > STORM_LIMITS.nodes ||
    new Set(earlier.map(({ answer }) => answer?.key)).size + byNode.length > STORM_LIMITS.answers;
  if (isStorm) return [{ kind: 'storm', alerts: waiting }];
  const held = nodesOfAlerts(earlier.filter(({ answer }) => !answer?.isPosted));
  return byNode.flatMap(([node = '', same]) =>
    held.includes(node) ? [] : { kind: 'node', alerts: same },
  );
}

/** One note for all that have resolved in a thread. The last to resolve does not wait. */
function resolved(inThread: Inbox, nowMs: number): Batch[] {
  const open = inThread.filter(
    ({ answer, end, isClosed }) => answer?.isPosted && !end && !isClosed,
  );
  const ended = open.filter(({ isResolved }) => isResolved);
  const isTooSoon = inThread.some(({ end }) => end && isWithin(REPLY_GAP_MS, end.atMs, nowMs));
  if (ended.length === 0 || (isTooSoon && ended.length < open.length)) return [];
  return [{ kind: 'resolved', alerts: ended }];
}
