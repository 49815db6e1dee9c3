import * as z from 'zod';
import { snoozeNameOf } from '../../core/node/cause.ts';
import { hasProblem } from '../../core/node/node-problem.ts';
import { isWell, type NodeReport } from '../../core/node/report.ts';
import { type ClusterEntry, onNodes } from '../../core/node/timeline.ts';
import { HOUR_MS, MINUTE_MS, plural } from '../../core/node/units.ts';
import { findCluster } from '../../platform/access/clusters.ts';
import type { Services } from '../../platform/feature.ts';
import type { Job } from '../../platform/jobs/jobs.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { Message, Rendering } from '../../platform/slack/message.ts';
import type { MessagesOf } from '../../platform/slack/messages.ts';
import { notifying } from '../../platform/slack/views/notifying.ts';
import { briefsOf, type NodesFeature, type Roster } from '../nodes/index.ts';
import { causeOfferBlocks, type Offers } from '../restarts/index.ts';
import type { IncidentTables } from './records/tables.ts';
import {
  type DueAlert,
  dueAlerts,
  groupsToTell,
  isGoodNews,
  type PressureAlert,
} from './rules/due-alerts.ts';
import {
  type Incident,
  incidentOf,
  incidentToJoin,
  type Join,
  pressureOf,
  upToNow,
  withAnswer,
  withIncident,
} from './rules/incident.ts';
import { activeSnoozes, type Snooze } from './rules/snoozes.ts';
import { alertView, pressureView } from './views/alert.ts';

/** The rest wait for the next sweep: Slack allows about one message a second in a channel. */
const MAX_ALERTS_PER_SWEEP = 5;
/** How long an answer to a webhook waits for an alert that another job is posting just then. */
const POSTING_WAIT = { times: 25, eachMs: 200 };
/** A node that thrashes may not answer, and an older report is then from before the pressure. */
const CURRENT_REPORT_MS = HOUR_MS;

const AlertSubject = z.object({
  cluster: z.string(),
  key: z.string(),
  /** Good news needs a fresh verdict on every node, so only a sweep brings it. */
  occasion: z.enum(['sweep', 'check']),
  /** Set once it is posted: what to store of the incident, and to add to the timeline. */
  said: z.object({ incident: z.custom<Incident>(), entry: z.custom<ClusterEntry>() }).optional(),
});
type AlertSubject = z.infer<typeof AlertSubject>;

/** What every service of this feature is given. */
export interface IncidentsParts extends Services, NodesFeature {
  readonly tables: IncidentTables;
  readonly offers: Offers;
}

/**
 * Sends the alerts that `dueAlerts` decides on. An incident moves on only once its alert is posted,
 * and each try decides anew, so an alert that Slack held up tells what is true when it arrives.
 */
export class Incidents {
  /** A standing approval can end between two sweeps, or while sweeps are off or failing. */
  readonly job: Job = {
    name: 'quiet-alerts',
    everyMs: 5 * MINUTE_MS,
    run: () => this.#reviewQuiet(),
  };
  readonly #parts: IncidentsParts;
  readonly #alerts: MessagesOf<AlertSubject>;

  constructor(parts: IncidentsParts) {
    this.#parts = parts;
    this.#alerts = parts.messages.register({
      name: 'alert',
      subject: AlertSubject,
      isAlarm: true,
      render: (subject) => this.#render(subject),
    });
  }

  /** Sends the alerts that are due. Called after each sweep, and after a check that brought news. */
  async review(cluster: Cluster, roster: Roster, occasion: 'sweep' | 'check'): Promise<void> {
    if (cluster.config.ALERT_CHANNEL === null) return;
    const nowMs = this.#parts.clock.nowMs();
    await this.of(cluster);
    const briefs = briefsOf(roster.values());
    const incidents = await this.#change(cluster, (known) => upToNow(known, briefs, nowMs));
    const due = await this.#due(cluster, roster, incidents, occasion);
    for (const { incident } of due.slice(0, MAX_ALERTS_PER_SWEEP)) {
      await this.#change(cluster, (known) =>
        withIncident(known, { ...incidentOf(known, incident.cause, nowMs), isSending: true }),
      );
      const key = alertKeyOf(cluster, incident.cause, incident.serial);
      const subject = { cluster: cluster.name, key, occasion };
      await this.#noteIfPosted(cluster, await this.#alerts.send(key, [cluster.name], subject));
    }
  }

  /** A cluster's incidents, with the alerts that were posted since they were last read. */
  async of(cluster: Cluster, waits = 0): Promise<readonly Incident[]> {
    const { tables, clock } = this.#parts;
    let incidents = (await tables.incidents.get(idOf(cluster))) ?? [];
    for (const { cause, serial } of incidents.filter(({ isSending }) => isSending)) {
      const message = await this.#alerts.get(alertKeyOf(cluster, cause, serial + 1));
      if (message?.claim && waits > 0) {
        await clock.sleep(POSTING_WAIT.eachMs);
        return this.of(cluster, waits - 1);
      }
      incidents = (await this.#noteIfPosted(cluster, message)) ?? incidents;
    }
    return incidents;
  }

  /** The active ones. One that is redated after a clock jump is saved, or it would never run out. */
  snoozesOf(cluster: string): Promise<Snooze[]> {
    return this.#parts.tables.snoozes.update(cluster, (known) => {
      const active = activeSnoozes(known, this.#parts.clock.nowMs());
      const isMisdated = active.some((snooze) => !known?.includes(snooze));
      return { value: isMisdated ? active : known, result: active };
    });
  }

  /** The incident that a webhook's answer joins. Any due alert is posted first, so both share a thread. */
  async toJoin(cluster: Cluster, report: NodeReport): Promise<Incident> {
    const { nodes, clock } = this.#parts;
    if (!isWell(report)) await this.review(cluster, await nodes.roster(cluster.name), 'check');
    return incidentToJoin(await this.of(cluster, POSTING_WAIT.times), report, clock.nowMs());
  }

  /** Notes a webhook's answer in its incident. Safe to repeat. */
  async join(cluster: Cluster, join: Join, at: { thread: string; atMs: number }): Promise<void> {
    await this.#change(cluster, (known) =>
      withIncident(known, withAnswer(incidentOf(known, join.cause, at.atMs), join, at)),
    );
  }

  async #reviewQuiet(): Promise<void> {
    const { clusters, nodes } = this.#parts;
    const review = async (cluster: Cluster): Promise<void> => {
      if ((await this.of(cluster)).some(({ isQuiet }) => isQuiet))
        await this.review(cluster, await nodes.roster(cluster.name), 'check');
    };
    await Promise.all(clusters.map(review));
  }

  async #due(
    cluster: Cluster,
    roster: Roster,
    incidents: readonly Incident[],
    occasion: AlertSubject['occasion'],
  ): Promise<DueAlert[]> {
    const { offers, clock } = this.#parts;
    const uncovered: string[] = [];
    const situation = {
      cluster: cluster.name,
      nodes: [...roster.values()],
      watchesKubelet: cluster.config.WATCH.includes('kubelet'),
      minSeverity: cluster.config.ALERT_MIN_SEVERITY,
      snoozes: await this.snoozesOf(cluster.name),
      uncovered,
      nowMs: clock.nowMs(),
    };
    const quiet = incidents.filter(({ isQuiet }) => isQuiet).map(({ cause }) => cause);
    for (const { cause, nodes } of quiet.length > 0 ? groupsToTell(situation) : []) {
      if (!quiet.includes(cause)) continue;
      const names = nodes.map(({ node }) => node);
      if (!(await offers.cover(cluster, nodes[0].leak, names).catch(() => null)))
        uncovered.push(cause);
    }
    return dueAlerts(situation, incidents).filter(
      (alert) => occasion === 'sweep' || !isGoodNews(alert),
    );
  }

  /** Null if it is due no longer. */
  async #render(subject: AlertSubject): Promise<Rendering<AlertSubject> | null> {
    const { clusters, tables, nodes } = this.#parts;
    const cluster = findCluster(clusters, subject.cluster);
    const channel = cluster?.config.ALERT_CHANNEL;
    if (!cluster || !channel) return null;
    const incidents = (await tables.incidents.get(idOf(cluster))) ?? [];
    const roster = await nodes.roster(cluster.name);
    const alert = (await this.#due(cluster, roster, incidents, subject.occasion)).find(
      ({ incident: { cause, serial } }) => alertKeyOf(cluster, cause, serial) === subject.key,
    );
    return alert ? this.#compose(alert, subject, channel, cluster.config.ALERT_MENTION) : null;
  }

  async #compose(
    alert: DueAlert,
    subject: AlertSubject,
    channel: string,
    onCall: readonly string[],
  ): Promise<Rendering<AlertSubject> | null> {
    const offer = 'group' in alert ? await this.#parts.offers.forCause(alert.group) : null;
    // A standing approval restarts even a critical node at once, so nobody need be woken.
    const isQuiet = offer?.kind === 'covered';
    if (isQuiet && alert.reason === 'uncovered') return null;
    const notifies = !isQuiet && !isGoodNews(alert);
    const view =
      alert.reason === 'pressure'
        ? pressureView(alert, await this.#reportFor(alert), this.#parts.clock.nowMs())
        : alertView(alert, causeOfferBlocks(offer));
    const { thread, severity, notified } = alert.incident;
    const incident = { ...alert.incident, isQuiet, notified: notifies ? severity : notified };
    return {
      view: notifying(notifies ? onCall : [], view),
      to: [{ channel, thread, broadcast: notifies && 'isUrgent' in alert && alert.isUrgent }],
      said: { ...subject, said: { incident, entry: entryOf(alert) } },
    };
  }

  async #reportFor({ cluster, nodes }: PressureAlert): Promise<NodeReport | null> {
    if (nodes.length > 1) return null;
    const last = (await this.#parts.nodes.history({ cluster, node: nodes[0].node }))?.last;
    const isCurrent = last && this.#parts.clock.nowMs() - last.atMs < CURRENT_REPORT_MS;
    return isCurrent && pressureOf(last.report) !== 'none' ? last.report : null;
  }

  async #noteIfPosted(
    cluster: Cluster,
    message: Message<AlertSubject> | null,
  ): Promise<readonly Incident[] | null> {
    if (!message?.posted || !message.subject.said) return null;
    const incident = { ...message.subject.said.incident, thread: message.posted.thread };
    await this.#parts.timeline.note(cluster.name, message.subject.said.entry);
    return this.#change(cluster, (known) =>
      incidentOf(known, incident.cause, 0).serial < incident.serial
        ? withIncident(known, incident)
        : known,
    );
  }

  #change(
    cluster: Cluster,
    change: (known: readonly Incident[]) => readonly Incident[],
  ): Promise<readonly Incident[]> {
    return this.#parts.tables.incidents.update(idOf(cluster), (known) => {
      const result = change(known ?? []);
      return { value: result.length > 0 ? result : null, result };
    });
  }
}

function idOf({ name, config }: Cluster): string {
  return `${name}/${config.ALERT_CHANNEL}`;
}

function alertKeyOf(cluster: Cluster, cause: string, serial: number): string {
  return `${idOf(cluster)}/${cause}/${serial}`;
}

function entryOf(alert: DueAlert): ClusterEntry {
  const { saidAtMs: atMs, severity, nodeCount } = alert.incident;
  if (alert.reason === 'pressure') {
    const nodes = alert.nodes.map(({ node }) => node);
    const isFilling = alert.nodes.every(({ problems }) => hasProblem(problems, 'filling'));
    const text = isFilling ? 'Filling memory' : 'Memory pressure';
    return onNodes({ atMs, event: 'alerted', text }, alert.cluster, nodes);
  }
  const name = snoozeNameOf(alert.leak);
  const extent = `severity ${severity}, on ${plural(nodeCount, 'node')}`;
  const text = {
    raised: `An alert of \`${name}\`: ${extent}.`,
    worse: `\`${name}\` is worse: ${extent}.`,
    returned: `\`${name}\` is back: ${extent}.`,
    uncovered: `\`${name}\` needs a person: ${extent}.`,
    mitigated: `\`${name}\` is mitigated, and not shown to be fixed.`,
    cleared: `All clear for \`${name}\`.`,
  }[alert.reason];
  return { atMs, event: 'alerted', by: null, text, about: { kind: 'cause', name } };
}
