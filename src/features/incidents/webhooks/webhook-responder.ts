import pMap from 'p-map';
import { causeOf, type Severity, severityRank, worseOf } from '../../../core/node/diagnosis.ts';
import { groupBy } from '../../../core/node/group-by.ts';
import { mergeFates, type PodFate } from '../../../core/node/pod-fate.ts';
import { ProblemError } from '../../../core/node/problem.ts';
import { isWell, type NodeBrief, type NodeReport } from '../../../core/node/report.ts';
import { type ClusterEntry, onNodes } from '../../../core/node/timeline.ts';
import { MINUTE_MS, someOf } from '../../../core/node/units.ts';
import { severityOf, troubledFirst } from '../../../core/node/worst-first.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import type { Clock } from '../../../platform/system/clock-port.ts';
import {
  briefsOf,
  type Checker,
  findCalled,
  type NodeRepository,
  type RecallPod,
  subjectPodOf,
  Timeline,
} from '../../nodes/index.ts';
import type { CauseOffers, RequestsOf } from '../../restarts/index.ts';
import { episodesKey, otherEpisodesKey } from '../alerter.ts';
import type { Publisher } from '../publisher.ts';
import { readSnoozes } from '../read-snoozes.ts';
import type { IncidentTables } from '../records/tables.ts';
import type { PostedEpisode } from '../rules/alert-rules.ts';
import { coversCause, type Snooze } from '../rules/snoozes.ts';
import {
  alertsOf,
  type Answer,
  type Inbox,
  type PlannedPost,
  type ReceivedAlert,
} from '../rules/webhook-inbox.ts';
import { STORM } from '../rules/webhook-posts.ts';
import { whomToNotify } from '../rules/whom-to-notify.ts';
import type { WebhookNews } from './webhook-news.ts';

const MAX_PODS = 3;
/** A thread that has been still for longer is out of sight, so a reply goes to the channel too. */
const IN_SIGHT_MS = 10 * MINUTE_MS;
const OWN_ALERT_WAIT = { polls: 25, pollMs: 200 };

export interface ResponderParts {
  readonly tables: Pick<IncidentTables, 'episodes' | 'pressureLogs' | 'snoozes'>;
  readonly checker: Checker;
  readonly nodes: NodeRepository;
  readonly requestsOf: RequestsOf;
  readonly offers: Pick<CauseOffers, 'cover'>;
  readonly recallPod: RecallPod;
  readonly publisher: Publisher;
  readonly timeline: Pick<Timeline, 'note'>;
  readonly clock: Clock;
}

export interface DuePost {
  readonly inbox: Inbox;
  readonly post: PlannedPost;
  readonly cluster: Cluster;
  readonly channel: string;
  readonly mayRepeat: boolean;
}

interface Thread extends Pick<PostedEpisode, 'thread' | 'saidAtMs'> {
  /** What the bot's own alert there has notified people of. */
  readonly notified?: Severity;
}

/** Finds out what a planned post should say, and where. */
export class WebhookResponder {
  readonly #parts: ResponderParts;

  constructor(parts: ResponderParts) {
    this.#parts = parts;
  }

  /** Does the slow part. What it returns makes the post. */
  async prepare(due: DuePost): Promise<() => Promise<Answer>> {
    const { publisher, clock } = this.#parts;
    const { channel, mayRepeat } = due;
    const news = await this.#newsOf(due);
    const ofCause = news.kind === 'node' ? await this.#causeThread(due, news.report) : null;
    const joined = ofCause ?? joinedThread(due);
    const broadcast =
      news.kind === 'node' && joined !== null && clock.nowMs() - joined.saidAtMs > IN_SIGHT_MS;
    const nodes = await this.#needingPeople(news, due.cluster);
    const severity = nodes.map(severityOf).reduce(worseOf, 'none');
    const isNews = notifiedIn(due, joined).every(
      (old) => severityRank(severity) > severityRank(old),
    );
    const notify = isNews ? whomToNotify({ kind: 'nodes', nodes }, due.cluster.config) : [];
    const to = { channel, mayRepeat, notify, thread: joined?.thread ?? null };
    await this.#parts.timeline.note(news.cluster, entryOf(news.alerts, due.post));
    return async () => ({
      thread: await publisher.postWebhookNews(news, to, broadcast),
      notified: notify.length > 0 ? severity : null,
    });
  }

  /** Its nodes that are not well, not snoozed, and not seen to by a standing approval. */
  async #needingPeople(news: WebhookNews, cluster: Cluster): Promise<NodeBrief[]> {
    if (news.kind !== 'node' && news.kind !== 'storm') return [];
    const { tables, clock } = this.#parts;
    const [checked, known] =
      news.kind === 'node' ? [[news.report], []] : [news.checked, news.known];
    const snoozes = await readSnoozes(tables.snoozes, cluster.name, clock.nowMs());
    const awake = [...checked, ...known].filter(
      (status) => !isWell(status) && !isSnoozed(snoozes, status),
    );
    const covered = await this.#coveredCauses(cluster, awake);
    return awake.filter((status) => !isCovered(covered, status));
  }

  /** Asked once for each cause, since a storm can have thousands of nodes. */
  async #coveredCauses(cluster: Cluster, statuses: readonly NodeBrief[]): Promise<Set<string>> {
    const leaks = statuses.flatMap((status) =>
      status.components.flatMap(({ leak }) => (leak ? { leak, node: status.node } : [])),
    );
    const covered = new Set<string>();
    for (const [cause, same] of groupBy(leaks, ({ leak }) => causeOf(leak))) {
      const nodes = same.map(({ node }) => node);
      if (await this.#parts.offers.cover(cluster, same[0].leak, nodes)) covered.add(cause);
    }
    return covered;
  }

  async #newsOf({ inbox, post, cluster }: DuePost): Promise<WebhookNews> {
    const alerts = alertsOf(inbox, post);
    const about = { cluster: cluster.name, alerts, nowMs: this.#parts.clock.nowMs() };
    if (post.kind === 'resolved') return { kind: 'resolved', ...about };
    const names = [...new Set(alerts.flatMap(({ place }) => place?.node ?? []))];
    if (post.kind === 'storm') {
      const isMore = post.joins !== null;
      return { kind: 'storm', ...about, isMore, ...(await this.#sample(cluster, names)) };
    }
    const { checker, requestsOf } = this.#parts;
    const { nodes, problem } = await findCalled([cluster], names);
    if (problem) throw new ProblemError(problem);
    if (!nodes[0]) return { kind: 'node-gone', ...about };
    const [{ report, readings }, pods] = await Promise.all([
      checker.check(nodes[0]),
      this.#podsOf(cluster, alerts),
    ]);
    const offer = await requestsOf(cluster).preview(report);
    return { kind: 'node', ...about, report, readings, offer, pods };
  }

  async #podsOf(cluster: Cluster, alerts: readonly ReceivedAlert[]): Promise<PodFate[]> {
    const fates = await Promise.all(
      alerts
        .filter(({ clues }) => clues.some(({ kind }) => kind === 'pod'))
        .slice(0, MAX_PODS)
        .map(({ clues }) => subjectPodOf(cluster, clues, this.#parts.recallPod)),
    );
    return mergeFates(fates.filter((fate) => fate !== null));
  }

  /** However large the storm, only the few nodes that look worst are measured. */
  async #sample(
    cluster: Cluster,
    names: readonly string[],
  ): Promise<Pick<WebhookNews & { kind: 'storm' }, 'checked' | 'known'>> {
    const { nodes, checker } = this.#parts;
    const roster = await nodes.roster(cluster.name);
    const statuses = briefsOf(names.flatMap((name) => roster.get(name) ?? [])).sort(troubledFirst);
    const chosen = [...new Set([...statuses.map(({ node }) => node), ...names])].slice(
      0,
      STORM.nodes,
    );
    const found = await findCalled([cluster], chosen);
    const checked = await pMap(found.nodes, async (each) => (await checker.check(each)).report);
    const isChecked = (name: string): boolean => checked.some(({ node }) => node === name);
    return { checked, known: statuses.filter(({ node }) => !isChecked(node)) };
  }

  /**
   * Trouble that the check has only now found raises the bot's own alert within moments. Waiting
   * for that makes one thread of the two.
   */
  async #causeThread(due: DuePost, report: NodeReport): Promise<Thread | null> {
    const alertable = [
      ...report.components.filter(({ leak }) => leak),
      ...report.problems.filter(({ code }) => code === 'memory-pressure'),
    ];
    const bar = severityRank(due.cluster.config.ALERT_MIN_SEVERITY);
    const mayAlert = alertable.some(({ severity }) => severityRank(severity) >= bar);
    for (let polls = mayAlert ? OWN_ALERT_WAIT.polls : 0; ; polls--) {
      const thread = await this.#ownThread(due, report);
      if (thread || polls === 0) return thread;
      await this.#parts.clock.sleep(OWN_ALERT_WAIT.pollMs);
    }
  }

  async #ownThread({ cluster, channel }: DuePost, report: NodeReport): Promise<Thread | null> {
    const { tables, offers } = this.#parts;
    const key = episodesKey(cluster.name, channel);
    const [ofKubelets, ofOthers, pressure] = await Promise.all([
      tables.episodes.get(key),
      tables.episodes.get(otherEpisodesKey(cluster.name, channel)),
      tables.pressureLogs.get(key),
    ]);
    const causes = new Set(report.components.map(({ leak }) => leak && causeOf(leak)));
    const episode = [...(ofKubelets ?? []), ...(ofOthers ?? [])].find(
      ({ cause, state }) => state !== 'cleared' && causes.has(cause),
    );
    if (episode) {
      // The alert of a covered leak has notified nobody.
      const grant = await offers.cover(cluster, episode.leak, [report.node]);
      return grant ? episode : { ...episode, notified: episode.severity };
    }
    const pressed = report.problems.find(({ code }) => code === 'memory-pressure');
    const isTold = pressed && pressure?.nodes.some(({ node }) => node === report.node);
    return pressure && isTold ? { ...pressure, notified: pressed.severity } : null;
  }
}

/** The severities that people have been notified of in a thread. */
function notifiedIn({ inbox, channel }: DuePost, joined: Thread | null): Severity[] {
  const answers = inbox.posts
    .map(({ posted }) => posted)
    .filter((posted) => posted?.channel === channel && posted.thread === joined?.thread);
  return [joined, ...answers].flatMap((said) => said?.notified ?? []);
}

/** Whether all that is wrong with the node is leaks with these causes. */
function isCovered(causes: ReadonlySet<string>, status: NodeBrief): boolean {
  const unwell = status.components.filter(({ verdict }) => verdict !== 'healthy');
  if (status.problems.length > 0 || unwell.length === 0) return false;
  return unwell.every(({ leak }) => leak && causes.has(causeOf(leak)));
}

/** What is critical is never snoozed. */
function isSnoozed(snoozes: readonly Snooze[], status: NodeBrief): boolean {
  const all = status.components;
  if ([...all, ...status.problems].some(({ severity }) => severity === 'critical')) return false;
  const coversNode = ({ kind, name }: Snooze): boolean =>
    kind === 'cluster' || (kind === 'node' && name === status.node);
  return snoozes.some(coversNode) || all.some(({ leak }) => leak && coversCause(snoozes, leak));
}

function entryOf(alerts: readonly ReceivedAlert[], post: PlannedPost): ClusterEntry {
  const nodes = [...new Set(alerts.flatMap(({ place }) => place?.node ?? []))];
  const text = someOf([...new Set(alerts.map(({ name }) => name))]);
  const event = post.kind === 'resolved' ? 'resolved' : 'fired';
  return onNodes({ atMs: post.plannedAtMs, event, text }, post.cluster, nodes);
}

function joinedThread({ inbox, post, channel }: DuePost): Thread | null {
  const earlier = inbox.posts.find(({ id }) => id === post.joins);
  if (earlier?.posted?.channel !== channel) return null;
  return { thread: earlier.posted.thread, saidAtMs: earlier.plannedAtMs };
}
