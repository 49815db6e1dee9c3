import pMap from 'p-map';
import { groupBy } from '../../../core/node/group-by.ts';
import { attempt, type Problem, ProblemError, problemOf } from '../../../core/node/problem.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../../core/node/units.ts';
import { clusterNamed, findCluster } from '../../../platform/access/clusters.ts';
import type { Job, Jobs } from '../../../platform/jobs/jobs.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import { PostOnce, RETRY_MS } from '../../../platform/slack/post-once.ts';
import type { Clock } from '../../../platform/system/clock-port.ts';
import type { Log } from '../../../platform/system/log-port.ts';
import { ownLabelsOf, type RecallPod } from '../../nodes/index.ts';
import type { Publisher } from '../publisher.ts';
import type { IncidentTables } from '../records/tables.ts';
import { readDelivery } from '../rules/webhook-alert.ts';
import {
  type Answer,
  EMPTY_INBOX,
  type Inbox,
  isUnplaced,
  type Place,
  type PlannedPost,
  receive,
  type ReceivedAlert,
  withoutStale,
  withPlaces,
  withPosted,
} from '../rules/webhook-inbox.ts';
import { isGathering, withPlannedPosts } from '../rules/webhook-posts.ts';
import { CLUSTERS_DISAGREE, placeAlert } from './place-alert.ts';
import { PodSearches } from './pod-searches.ts';
import { untilFirstFailure } from './until-first-failure.ts';
import type { WebhookResponder } from './webhook-responder.ts';

const JOB = 'webhook-alerts';
const INBOX = 'all';
const PLACED_AT_ONCE = 8;
const GATHER_POLL_MS = 250;
const LONGEST_RETRY_MS = 15 * MINUTE_MS;

export interface WebhookParts {
  readonly clusters: readonly Cluster[];
  readonly tables: Pick<IncidentTables, 'webhookInbox' | 'webhookPosts'>;
  readonly responder: WebhookResponder;
  readonly publisher: Pick<Publisher, 'postWebhookNews'>;
  readonly recallPod: RecallPod;
  readonly jobs: Pick<Jobs, 'nudge'>;
  /** The outcome is `placed`, `skipped`, or the code of the reason why an alert has no node. */
  readonly count: (outcome: string, alerts: number) => void;
  readonly clock: Clock;
  readonly log: Log;
}

/** Stores the alerts that a webhook brings, and answers them in a job. It can approve nothing. */
export class WebhookService {
  readonly job: Job = { name: JOB, everyMs: 10 * SECOND_MS, run: (signal) => this.#run(signal) };
  readonly #parts: WebhookParts;
  readonly #once: PostOnce<Answer>;
  readonly #podSearches: PodSearches;

  constructor(parts: WebhookParts) {
    this.#parts = parts;
    this.#once = new PostOnce(parts.tables.webhookPosts, parts.clock);
    this.#podSearches = new PodSearches(parts.recallPod, parts.clock);
  }

  /** Resolves once the alerts are safe in the store. It asks no cluster, so it is quick. */
  async receive(
    body: unknown,
    cluster: string | null,
  ): Promise<{ added: number; skipped: number }> {
    const { clusters, tables, jobs, count, clock, log } = this.#parts;
    const fallback = cluster === null ? null : clusterNamed(clusters, cluster).name;
    const { alerts, skipped } = readDelivery(body, ownLabelsOf(clusters), fallback);
    const receipt = await tables.webhookInbox.update(INBOX, (inbox) => {
      const result = receive(inbox ?? EMPTY_INBOX, alerts, clock.nowMs());
      return { value: result?.inbox ?? inbox, result };
    });
    if (!receipt) throw new ProblemError(INBOX_FULL);
    if (skipped > 0) log.warn({ skipped }, 'A webhook had too many alerts, or malformed ones');
    count('skipped', skipped);
    jobs.nudge(JOB);
    return { added: receipt.added, skipped };
  }

  async #run(signal: AbortSignal): Promise<void> {
    const { tables, jobs, clock, log } = this.#parts;
    const stored = await tables.webhookInbox.get(INBOX);
    if (!stored) return;
    const { alerts } = withoutStale(stored, clock.nowMs());
    const places = await this.#place(alerts.filter(isUnplaced), signal);
    const nowMs = clock.nowMs();
    let inbox = await this.#change((now) =>
      withPlannedPosts(withoutStale(withPlaces(now, places), nowMs), nowMs),
    );
    for (const post of inbox.posts.filter(({ posted }) => posted === null)) {
      inbox = await this.#post(inbox, post, signal).catch((error: unknown) => {
        log.error({ ...problemOf(error), cluster: post.cluster }, "A webhook's answer is held up");
        return inbox;
      });
    }
    if (!isGathering(inbox, nowMs)) return;
    await clock.sleep(GATHER_POLL_MS);
    jobs.nudge(JOB);
  }

  async #place(
    alerts: readonly ReceivedAlert[],
    signal: AbortSignal,
  ): Promise<Map<string, Place | null>> {
    const { count, clock } = this.#parts;
    const searchPods = this.#podSearches.forBatch();
    const clusters = this.#parts.clusters.map(untilFirstFailure);
    const places = new Map<string, Place | null>();
    const strays: { alert: ReceivedAlert; problem: Problem }[] = [];
    const place = async (alert: ReceivedAlert): Promise<void> => {
      if (signal.aborted) return;
      const answer = await placeAlert(clusters, alert, { searchPods, nowMs: clock.nowMs() });
      if (answer === null) return;
      places.set(alert.id, 'node' in answer ? answer : null);
      if ('code' in answer) strays.push({ alert, problem: answer });
    };
    await pMap(alerts, place, { concurrency: PLACED_AT_ONCE });
    count('placed', places.size - strays.length);
    const disputed = strays.flatMap(({ alert, problem }) =>
      problem.code === CLUSTERS_DISAGREE ? alert : [],
    );
    for (const same of groupBy(disputed, ({ cluster }) => cluster.fallback).values()) {
      // Left unplaced, they come up again in the next run.
      if (!(await this.#tellOfDisagreement(same, signal)))
        for (const { id } of same) places.delete(id);
    }
    const settled = strays.filter(({ alert }) => places.has(alert.id));
    for (const same of groupBy(settled, ({ problem }) => problem.code).values()) {
      const [{ alert, problem }] = same;
      count(problem.code, same.length);
      const first = { alert: alert.name, tried: alert.clues.map(({ name }) => name) };
      this.#parts.log.warn({ ...problem, ...first, alerts: same.length }, 'An alert has no node');
    }
    return places;
  }

  /** Once a day for each cluster, since the set-up is at fault. False if it is yet to be said. */
  async #tellOfDisagreement(
    alerts: readonly [ReceivedAlert, ...ReceivedAlert[]],
    signal: AbortSignal,
  ): Promise<boolean> {
    const { clusters, publisher, clock, log } = this.#parts;
    const cluster = findCluster(clusters, alerts[0].cluster.fallback ?? '');
    const channel = cluster?.config.ALERT_CHANNEL;
    if (!cluster || !channel) return true;
    const news = {
      kind: 'clusters-disagree',
      cluster: cluster.name,
      alerts,
      nowMs: clock.nowMs(),
    } as const;
    const post = (mayRepeat: boolean) => async (): Promise<Answer> => {
      const to = { channel, mayRepeat, notify: [], thread: null };
      return { thread: await publisher.postWebhookNews(news, to, false), notified: null };
    };
    const id = `${CLUSTERS_DISAGREE}/${cluster.name}/${Math.floor(news.nowMs / DAY_MS)}`;
    const told = await attempt(
      this.#once.run(id, (mayRepeat) => Promise.resolve(post(mayRepeat)), signal),
    );
    if (!told.ok)
      log.error({ ...told.problem, cluster: cluster.name }, "A webhook's answer is held up");
    return told.ok && told.value !== null;
  }

  async #post(inbox: Inbox, post: PlannedPost, signal: AbortSignal): Promise<Inbox> {
    const { clusters, responder, jobs, clock } = this.#parts;
    const cluster = findCluster(clusters, post.cluster);
    const channel = cluster?.config.ALERT_CHANNEL;
    const joined = inbox.posts.find(({ id }) => id === post.joins);
    if (!cluster || !channel || joined?.posted === null || signal.aborted) return inbox;
    // Each attempt profiles a kubelet. Waiting as long as the post is old doubles the gap each time.
    const ageMs = clock.nowMs() - post.plannedAtMs;
    const answer = await this.#once.run(
      post.id,
      (mayRepeat) => responder.prepare({ inbox, post, cluster, channel, mayRepeat }),
      signal,
      Math.min(Math.max(RETRY_MS, ageMs), LONGEST_RETRY_MS),
    );
    if (answer === null) return inbox;
    const changed = await this.#change((now) => withPosted(now, post.id, { ...answer, channel }));
    // One of its alerts may have resolved meanwhile.
    jobs.nudge(JOB);
    return changed;
  }

  #change(change: (inbox: Inbox) => Inbox): Promise<Inbox> {
    return this.#parts.tables.webhookInbox.update(INBOX, (stored) => {
      const inbox = change(stored ?? EMPTY_INBOX);
      return { value: inbox.alerts.length > 0 ? inbox : null, result: inbox };
    });
  }
}

const INBOX_FULL: Problem = {
  code: 'inbox-full',
  cause: 'Too many alerts are still waiting for their message.',
  next: 'Send these again later.',
};
