import { uniqBy } from 'es-toolkit/array';
import * as z from 'zod';
import { groupBy } from '../core/node/group-by.ts';
import { isFromTheFuture } from '../core/time/clock-jump.ts';
import { INCIDENT_RECORDS } from '../features/incidents/records/tables.ts';
import {
  causeOfNode,
  type Incident,
  incidentOf,
  IncidentSchema,
  newIncident,
  PRESSURE,
  STORM,
  withAnswer,
  withIncident,
} from '../features/incidents/rules/incident.ts';
import { MAX_SNOOZE_MS, StoredSnooze } from '../features/incidents/rules/snoozes.ts';
import {
  type Answer,
  ANY_CLUSTER,
  type ReceivedAlert,
  StoredAlert,
} from '../features/incidents/rules/webhook-inbox.ts';
import { RESTART_RECORDS } from '../features/restarts/records/tables.ts';
import { MESSAGE_RECORDS, newMessage } from '../platform/slack/message.ts';
import { StoredSeverity, TextOrNull } from '../platform/store/common-schemas.ts';
import { OldLeak } from './nodes.ts';
import type { OldRecords } from './old-records.ts';

// Format 1 kept the kubelets' episodes, the other components' episodes and memory pressure apart,
// each with a record of every post. Webhooks had one inbox, with planned posts of their own.

const Episode = z
  .object({
    cause: z.string(),
    leak: OldLeak,
    state: IncidentSchema.shape.state,
    serial: z.number(),
    saidAtMs: z.number(),
    openedAtMs: z.number().default(0),
    severity: StoredSeverity,
    nodes: z.number(),
    versions: z.array(TextOrNull),
    thread: z.string(),
  })
  .transform(({ nodes, ...episode }): Incident => ({
    ...newIncident(episode.cause, 0),
    ...episode,
    nodeCount: nodes,
    notified: episode.severity,
  }));

/** The severity that was told was not kept, so no pressure on these nodes counts as worse. */
const Pressure = z
  .object({
    serial: z.number(),
    thread: z.string(),
    saidAtMs: z.number(),
    nodes: z.array(z.object({ node: z.string(), seenAtMs: z.number() })),
  })
  .transform(({ nodes, ...log }): Incident => ({
    ...newIncident(PRESSURE, 0),
    ...log,
    state: 'open',
    notified: 'high',
    nodes: nodes.map((each) => ({ ...each, pressure: 'critical' })),
  }));

const Post = z.object({
  status: z.enum(['claimed', 'failed', 'posted']),
  result: z.unknown().optional(),
});
const Posted = z.object({ thread: z.string(), notified: StoredSeverity.nullable() });

const PlannedPost = z.object({
  id: z.string(),
  kind: z.enum(['node', 'storm', 'resolved']),
  cluster: z.string(),
  plannedAtMs: z.number(),
  joins: TextOrNull,
  posted: Posted.extend({ channel: z.string() }).nullable(),
});

const OldInbox = z.object({
  alerts: z.array(
    StoredAlert.omit({ answer: true, end: true, isClosed: true }).extend({
      postId: TextOrNull,
      endPostId: TextOrNull,
    }),
  ),
  posts: z.array(PlannedPost),
});

const OldSnooze = StoredSnooze.partial({ fromMs: true });

export async function migrateIncidents(old: OldRecords): Promise<void> {
  await old.drop('episodes', (list, id) =>
    addLater(old, id, old.wholeItems(Episode, list, `episodes:${id}`)),
  );
  await old.drop('pressure', (log, id) => addLater(old, id, [Pressure.parse(log)]));
  await old.drop('alert-post', (post, id) => takePost(old, id, post, Episode));
  await old.drop('pressure-post', (post, id) =>
    takePost(old, id.replace(/\d+$/, `${PRESSURE}/$&`), post, Pressure),
  );
  await old.drop('webhook-inbox', (inbox) => splitInbox(old, OldInbox.parse(inbox)));
  await old.drop('webhook-post', async (post, key) => {
    if (!key.startsWith('clusters-disagree/') || Post.parse(post).status === 'failed') return;
    const message = newMessage({ kind: 'clusters-disagree', subject: null, clusters: [] }, 0);
    await old.add(MESSAGE_RECORDS.messages, key, { ...message, state: 'final' });
  });
  await old.convert(INCIDENT_RECORDS.snoozes, (list, id) =>
    old
      .wholeItems(OldSnooze, list, `snoozes:${id}`)
      // With no start, one that a clock ahead had set has no length to be corrected to.
      .filter(
        ({ fromMs, untilMs }) =>
          fromMs !== undefined || !isFromTheFuture(untilMs - MAX_SNOOZE_MS, old.nowMs),
      )
      .map((snooze) => ({ fromMs: snooze.untilMs - MAX_SNOOZE_MS, ...snooze })),
  );
}

/** An id began with `CLUSTER/CHANNEL`, and then `/others` for components other than the kubelet. */
function splitId(id: string): { cluster: string; key: string; rest: string } {
  const [, key = '', cluster = '', rest = ''] =
    /^(([^/]+)\/[^/]+)(?:\/others)?\/?(.*)$/s.exec(id) ?? [];
  return { cluster, key, rest };
}

/** Adds those that are later than what is known of their causes. */
async function addLater(old: OldRecords, id: string, added: readonly Incident[]): Promise<void> {
  const { cluster, key } = splitId(id);
  const covered = await coveredCauses(old, cluster);
  await change(old, key, (incidents) =>
    added.reduce((all, incident) => {
      const known = incidentOf(all, incident.cause, 0);
      if (known.serial >= incident.serial) return all;
      const nodes = uniqBy([...incident.nodes, ...known.nodes], ({ node }) => node);
      const isQuiet = incident.state === 'open' && covered.includes(incident.cause);
      return withIncident(all, {
        ...incident,
        nodes,
        isQuiet,
        notified: isQuiet ? null : incident.notified,
      });
    }, incidents),
  );
}

/** Whether an alert had notified anybody was not kept. One under a standing approval had not. */
async function coveredCauses(old: OldRecords, cluster: string): Promise<string[]> {
  const ledger = await old.table(RESTART_RECORDS.ledgers).get(cluster);
  return (ledger?.approvals ?? []).flatMap((approval) =>
    approval.scope === 'cause' && approval.state.kind === 'active' ? approval.cause : [],
  );
}

/**
 * A post may be ahead of its episode. One that was only claimed may never have reached Slack, so it
 * stays due: a lost alert is worse than a doubled one.
 */
async function takePost(
  old: OldRecords,
  id: string,
  value: unknown,
  said: z.ZodType<Incident>,
): Promise<void> {
  const { status, result } = Post.parse(value);
  if (status === 'posted') await addLater(old, id, [said.parse(result)]);
}

async function splitInbox(
  old: OldRecords,
  { alerts, posts }: z.infer<typeof OldInbox>,
): Promise<void> {
  const answers = new Map<string | null, Answer>();
  for (const { id, kind, joins, plannedAtMs, posted } of posts) {
    const post = Post.safeParse(await old.get('webhook-post', id)).data;
    answers.set(id, {
      key: id,
      kind: kind === 'storm' && joins !== null ? 'more' : kind,
      atMs: plannedAtMs,
      isPosted: posted !== null || post?.status === 'posted',
      thread: (posted ?? Posted.safeParse(post?.result).data)?.thread ?? null,
    });
  }
  const migrated = alerts.map(({ postId, endPostId, ...alert }) => ({
    ...alert,
    answer: answers.get(postId) ?? null,
    end: answers.get(endPostId) ?? null,
    isClosed: postId === 'no-node' || endPostId === 'untold',
  }));
  const inboxOf = ({ cluster: { label, fallback }, place }: ReceivedAlert): string =>
    fallback ??
    (label && (place?.cluster ?? old.clusters.find((name) => name === label))) ??
    ANY_CLUSTER;
  for (const [name, inbox] of groupBy(migrated, inboxOf))
    await old.add(INCIDENT_RECORDS.inboxes, name, inbox);

  const inThreads = posts.flatMap((post) =>
    post.posted && post.kind !== 'resolved' ? { ...post, ...post.posted } : [],
  );
  for (const [key, own] of groupBy(inThreads, ({ cluster, channel }) => `${cluster}/${channel}`)) {
    await change(old, key, (incidents) =>
      own.reduce((all, { id, kind, thread, notified, plannedAtMs: atMs }) => {
        const node =
          kind === 'node' ? alerts.find(({ postId }) => postId === id)?.place?.node : null;
        const cause =
          all.find((each) => each.thread === thread)?.cause ?? (node ? causeOfNode(node) : STORM);
        const join = { cause, node: node ?? null, notified };
        return withIncident(all, withAnswer(incidentOf(all, cause, atMs), join, { thread, atMs }));
      }, incidents),
    );
  }
}

/** Sorted, so that a step that is repeated changes nothing. */
function change(
  old: OldRecords,
  key: string,
  edit: (incidents: readonly Incident[]) => readonly Incident[],
): Promise<void> {
  return old.table(INCIDENT_RECORDS.incidents).update(key, (known) => ({
    value: edit(known ?? []).toSorted((a, b) => (a.cause < b.cause ? -1 : 1)),
    result: undefined,
  }));
}
