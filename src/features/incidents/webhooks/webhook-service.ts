import pMap from 'p-map';
import { sumBy } from 'es-toolkit/math';
import * as z from 'zod';
import { groupBy } from '../../../core/node/group-by.ts';
import { type Problem, ProblemError } from '../../../core/node/problem.ts';
import { DAY_MS, SECOND_MS } from '../../../core/node/units.ts';
import { clusterNamed, clustersLabelled, findCluster } from '../../../platform/access/clusters.ts';
import type { Job } from '../../../platform/jobs/jobs.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import { StoredView } from '../../../platform/slack/live-blocks.ts';
import type { Rendering } from '../../../platform/slack/message.ts';
import type { MessagesOf } from '../../../platform/slack/messages.ts';
import type { View } from '../../../platform/slack/views/blocks.ts';
import { ownLabelsOf } from '../../nodes/index.ts';
import type { Incidents, IncidentsParts } from '../incidents.ts';
import { StoredJoin } from '../rules/incident.ts';
import { readDelivery, type WebhookAlert } from '../rules/webhook-alert.ts';
import { isGathering, withAnswers } from '../rules/webhook-answers.ts';
import {
  ANY_CLUSTER,
  type Inbox,
  isUnplaced,
  type Place,
  receive,
  type ReceivedAlert,
  unposted,
  withoutStale,
  withPlaces,
  withPosted,
} from '../rules/webhook-inbox.ts';
import { disagreementView } from '../views/webhook-news.ts';
import { CLUSTERS_DISAGREE, placeAlert } from './place-alert.ts';
import { PodSearches } from './pod-searches.ts';
import { untilFirstFailure } from './until-first-failure.ts';
import type { WebhookResponder } from './webhook-responder.ts';

const PLACED_AT_ONCE = 8;
const GATHER_POLL_MS = 250;

const AnswerSubject = z.object({ inbox: z.string(), key: z.string(), join: StoredJoin.nullable() });
type AnswerSubject = z.infer<typeof AnswerSubject>;

interface WebhookParts extends IncidentsParts {
  readonly incidents: Incidents;
  readonly responder: WebhookResponder;
}

/**
 * Stores the alerts that a webhook brings, and answers them in a job. It can approve nothing. Each
 * cluster has an inbox and a job of its own, so one that is down holds up no other.
 */
export class WebhookService {
  readonly jobs: readonly Job[];
  readonly #parts: WebhookParts;
  readonly #podSearches: PodSearches;
  readonly #answers: MessagesOf<AnswerSubject>;
  readonly #disagreements: MessagesOf<View>;

  constructor(parts: WebhookParts) {
    this.#parts = parts;
    this.#podSearches = new PodSearches(parts.timeline.recallPod, parts.clock);
    this.jobs = [ANY_CLUSTER, ...parts.clusters.map(({ name }) => name)].map((inbox) => ({
      name: jobNameOf(inbox),
      everyMs: 10 * SECOND_MS,
      run: (signal) => this.#run(inbox, signal),
    }));
    this.#answers = parts.messages.register({
      name: 'webhook-answer',
      subject: AnswerSubject,
      isCostly: true,
      render: (subject) => this.#render(subject),
    });
    this.#disagreements = parts.messages.register({
      name: CLUSTERS_DISAGREE,
      subject: StoredView,
      render: (view, { clusters: [name] }) => {
        const channel = this.#alerted(name)?.channel;
        return Promise.resolve(channel ? { view, to: [{ channel }] } : null);
      },
    });
  }

  /** Resolves once the alerts are safe in the store. It asks no cluster, so it is quick. */
  async receive(
    body: unknown,
    cluster: string | null,
  ): Promise<{ added: number; skipped: number }> {
    const { clusters, tables, jobs, metrics, clock, log } = this.#parts;
    const fallback = cluster === null ? null : clusterNamed(clusters, cluster).name;
    const { alerts, skipped } = readDelivery(body, ownLabelsOf(clusters), fallback);
    const inboxOf = ({ cluster: { label } }: WebhookAlert): string => {
      const [only, another] = label === null ? [] : clustersLabelled(clusters, label);
      return fallback ?? (only && !another ? only.name : ANY_CLUSTER);
    };
    const receipts = await pMap(groupBy(alerts, inboxOf), async ([name, own]) => {
      const receipt = await tables.inboxes.update(name, (inbox) => {
        const result = receive(inbox ?? [], own, clock.nowMs());
        return { value: result?.inbox ?? inbox, result };
      });
      jobs.nudge(jobNameOf(name));
      return receipt;
    });
    if (receipts.includes(null)) throw new ProblemError(INBOX_FULL);
    if (skipped > 0) log.warn({ skipped }, 'A webhook had too many alerts, or malformed ones');
    metrics.countWebhookAlerts('skipped', skipped);
    return { added: sumBy(receipts, (receipt) => receipt?.added ?? 0), skipped };
  }

  async #run(name: string, signal: AbortSignal): Promise<void> {
    const { tables, incidents, jobs, clock } = this.#parts;
    const stored = await tables.inboxes.get(name);
    if (!stored) return;
    // From before the slow part, so that alerts which arrive during it still join the others.
    const nowMs = clock.nowMs();
    const places = await this.#place(withoutStale(stored, nowMs).filter(isUnplaced), signal);
    const inbox = await this.#change(name, (known) =>
      withAnswers(withoutStale(withPlaces(known, places), clock.nowMs()), nowMs),
    );
    for (const { answer, alerts } of unposted(inbox)) {
      const { key } = answer;
      const cluster = this.#alerted(alerts[0].place?.cluster)?.cluster;
      if (!cluster || signal.aborted) continue;
      const unsaid = { inbox: name, key, join: null };
      const { posted, shown, subject } = await this.#answers.send(key, [cluster.name], unsaid);
      if (!posted || !shown) continue;
      if (subject.join) await incidents.join(cluster, subject.join, { ...posted, ...shown });
      await this.#change(name, (known) => withPosted(known, key, posted.thread));
      // One of its alerts may have resolved meanwhile.
      jobs.nudge(jobNameOf(name));
    }
    if (!isGathering(inbox, nowMs)) return;
    await clock.sleep(GATHER_POLL_MS);
    jobs.nudge(jobNameOf(name));
  }

  /** Null if its alerts have resolved or gone stale meanwhile. */
  async #render(subject: AnswerSubject): Promise<Rendering<AnswerSubject> | null> {
    const { tables, responder, clock } = this.#parts;
    const inbox = withoutStale((await tables.inboxes.get(subject.inbox)) ?? [], clock.nowMs());
    const due = unposted(inbox).find(({ answer }) => answer.key === subject.key);
    const alerted = this.#alerted(due?.alerts[0].place?.cluster);
    if (!due || !alerted) return null;
    const { view, join, ...to } = await responder.respond(alerted.cluster, due.answer, due.alerts);
    return { view, to: [{ ...to, channel: alerted.channel }], said: { ...subject, join } };
  }

  async #place(alerts: Inbox, signal: AbortSignal): Promise<Map<string, Place | null>> {
    const { nodes, metrics, clock, log } = this.#parts;
    const places = new Map<string, Place | null>();
    if (alerts.length === 0) return places;
    const searchPods = this.#podSearches.forBatch();
    const clusters = this.#parts.clusters.map(untilFirstFailure);
    const strays: { alert: ReceivedAlert; problem: Problem }[] = [];
    const place = async (alert: ReceivedAlert): Promise<void> => {
      if (signal.aborted) return;
      const answer = await placeAlert(clusters, alert, { searchPods, nodes, nowMs: clock.nowMs() });
      if (answer === null) return;
      places.set(alert.id, 'node' in answer ? answer : null);
      if ('code' in answer) strays.push({ alert, problem: answer });
    };
    await pMap(alerts, place, { concurrency: PLACED_AT_ONCE });
    // An alert is counted as `placed`, as `skipped`, or by the code of the reason why it has no node.
    metrics.countWebhookAlerts('placed', places.size - strays.length);
    for (const same of groupBy(strays, ({ problem }) => problem.code).values()) {
      const [{ alert, problem }] = same;
      const all = same.map((each) => each.alert);
      if (problem.code === CLUSTERS_DISAGREE)
        await this.#tellOfDisagreement(alert.cluster.fallback ?? '', all);
      metrics.countWebhookAlerts(problem.code, same.length);
      const first = { alert: alert.name, tried: alert.clues.map(({ name }) => name) };
      log.warn({ ...problem, ...first, alerts: same.length }, 'An alert has no node');
    }
    return places;
  }

  /** Once a day for each cluster, since the set-up is at fault. */
  async #tellOfDisagreement(cluster: string, alerts: Inbox): Promise<void> {
    const key = `${cluster}/${Math.floor(this.#parts.clock.nowMs() / DAY_MS)}`;
    await this.#disagreements.send(key, [cluster], disagreementView(cluster, alerts));
  }

  /** The cluster of that name, if it has an alert channel. */
  #alerted(name = ''): { cluster: Cluster; channel: string } | null {
    const cluster = findCluster(this.#parts.clusters, name);
    const channel = cluster?.config.ALERT_CHANNEL;
    return cluster && channel ? { cluster, channel } : null;
  }

  #change(name: string, change: (inbox: Inbox) => Inbox): Promise<Inbox> {
    return this.#parts.tables.inboxes.update(name, (stored) => {
      const inbox = change(stored ?? []);
      return { value: inbox.length > 0 ? inbox : null, result: inbox };
    });
  }
}

function jobNameOf(inbox: string): string {
  return `webhook-alerts/${inbox}`;
}

const INBOX_FULL: Problem = {
  code: 'inbox-full',
  cause: 'Too many alerts are still waiting for their message.',
  next: 'Send these again later.',
};
