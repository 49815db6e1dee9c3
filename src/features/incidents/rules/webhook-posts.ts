import { groupBy } from '../../../core/node/group-by.ts';
import { keyOf } from '../../../core/node/target.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../../core/node/units.ts';
import type { Inbox, PlannedPost, ReceivedAlert } from './webhook-inbox.ts';

/** A storm can come as one delivery for each node, so the first of them wait for the rest. */
const GATHER = { quietMs: SECOND_MS, longestMs: 10 * SECOND_MS };
/** With more nodes or more diagnoses than this within the window, a cluster gets a summary. */
export const STORM = { nodes: 5, diagnoses: 10, windowMs: 10 * MINUTE_MS };
/** The least time between two summaries in a storm's thread, or two notes of what has resolved. */
const REPLY_GAP_MS = MINUTE_MS;
/** For this long, another alert on a node joins the thread of the last. */
const NODE_THREAD_MS = 6 * HOUR_MS;

interface Plan extends Pick<PlannedPost, 'kind' | 'cluster' | 'joins'> {
  readonly alerts: readonly ReceivedAlert[];
}

/** Whether alerts have come so recently that more are likely on their way. */
export function isGathering({ alerts }: Inbox, nowMs: number): boolean {
  const ages = alerts.filter(isWaiting).map(({ receivedAtMs }) => Math.abs(nowMs - receivedAtMs));
  return Math.min(...ages) < GATHER.quietMs && Math.max(...ages) < GATHER.longestMs;
}

/** Gives a post to each alert, and to each end of one, whose time has come. */
export function withPlannedPosts(inbox: Inbox, nowMs: number): Inbox {
  const waiting = isGathering(inbox, nowMs) ? [] : inbox.alerts.filter(isWaiting);
  const plans = [
    ...[...groupBy(waiting, ({ place }) => place?.cluster ?? '')].flatMap(([cluster, alerts]) =>
      planFiring(inbox, cluster, alerts, nowMs),
    ),
    ...planResolved(inbox, nowMs),
  ];
  const changed = new Map<ReceivedAlert, ReceivedAlert>();
  const posts = plans.map(({ alerts, ...plan }) => {
    const id = keyOf(plan.cluster, [plan.kind, nowMs, alerts[0]?.id].join());
    const field = plan.kind === 'resolved' ? 'endPostId' : 'postId';
    for (const alert of alerts) changed.set(alert, { ...alert, [field]: id });
    return { ...plan, id, plannedAtMs: nowMs, posted: null };
  });
  const alerts = inbox.alerts.map((alert) => changed.get(alert) ?? alert);
  return { alerts, posts: [...inbox.posts, ...posts] };
}

function isWaiting({ place, postId }: ReceivedAlert): boolean {
  return place !== null && postId === null;
}

function planFiring(
  inbox: Inbox,
  cluster: string,
  waiting: readonly ReceivedAlert[],
  nowMs: number,
): Plan[] {
  const within = (ms: number, kind: PlannedPost['kind']): PlannedPost[] =>
    inbox.posts.filter(
      (post) => post.cluster === cluster && post.kind === kind && isWithin(ms, post, nowMs),
    );
  const storm = within(STORM.windowMs, 'storm').findLast(({ joins }) => joins === null);
  if (storm) {
    const isDue = within(REPLY_GAP_MS, 'storm').length === 0;
    return isDue ? [{ kind: 'storm', cluster, joins: storm.id, alerts: waiting }] : [];
  }

  const nodeByPost = new Map(inbox.alerts.map(({ postId, place }) => [postId, place?.node]));
  const byNode = groupBy(waiting, ({ place }) => place?.node);
  const diagnosed = [
    ...within(STORM.windowMs, 'node').map(({ id }) => nodeByPost.get(id)),
    ...byNode.keys(),
  ];
  if (new Set(diagnosed).size > STORM.nodes || diagnosed.length > STORM.diagnoses) {
    return [{ kind: 'storm', cluster, joins: null, alerts: waiting }];
  }
  const earlier = within(NODE_THREAD_MS, 'node');
  return [...byNode].map(([node, alerts]) => {
    const joins = earlier.findLast(({ id }) => nodeByPost.get(id) === node)?.id ?? null;
    return { kind: 'node', cluster, joins, alerts };
  });
}

/** One note for all that have resolved in a thread. The last to resolve does not wait. */
function planResolved({ alerts, posts }: Inbox, nowMs: number): Plan[] {
  const postById = new Map<string | null, PlannedPost>(posts.map((post) => [post.id, post]));
  const threadOf = (id: string | null): string | undefined => postById.get(id)?.posted?.thread;
  const open = alerts.filter(({ postId, endPostId }) => threadOf(postId) && endPostId === null);
  return [...groupBy(open, ({ postId }) => threadOf(postId))].flatMap(([thread, inThread]) => {
    const resolved = inThread.filter(({ isResolved }) => isResolved);
    const first = postById.get(resolved[0]?.postId ?? null);
    const isTooSoon = posts.some(
      (post) =>
        post.kind === 'resolved' &&
        threadOf(post.joins) === thread &&
        isWithin(REPLY_GAP_MS, post, nowMs),
    );
    if (!first || (isTooSoon && resolved.length < inThread.length)) return [];
    return { kind: 'resolved', cluster: first.cluster, joins: first.id, alerts: resolved };
  });
}

/** Either way, since the clock may have been put back. */
function isWithin(ms: number, { plannedAtMs }: PlannedPost, nowMs: number): boolean {
  return Math.abs(nowMs - plannedAtMs) < ms;
}
