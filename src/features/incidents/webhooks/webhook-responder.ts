import pMap from 'p-map';
import { causeOf } from '../../../core/node/cause.ts';
import { severityRank, worseOf } from '../../../core/node/diagnosis.ts';
import { mergeFates, type PodFate } from '../../../core/node/pod-fate.ts';
import { ProblemError } from '../../../core/node/problem.ts';
import { isWell, type NodeBrief, type NodeReport } from '../../../core/node/report.ts';
import { type ClusterEntry, onNodes } from '../../../core/node/timeline.ts';
import { MINUTE_MS, someOf } from '../../../core/node/units.ts';
import { severityOf, troubledFirst } from '../../../core/node/worst-first.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import type { Destination } from '../../../platform/slack/message.ts';
import type { View } from '../../../platform/slack/views/blocks.ts';
import { notifying } from '../../../platform/slack/views/notifying.ts';
import { briefsOf, findCalled, groupByCause, subjectPodOf } from '../../nodes/index.ts';
import type { Incidents, IncidentsParts } from '../incidents.ts';
import {
  type Incident,
  incidentOf,
  incidentToJoin,
  type Join,
  newIncident,
  STORM,
} from '../rules/incident.ts';
import { isSnoozed } from '../rules/snoozes.ts';
import { STORM_LIMITS } from '../rules/webhook-answers.ts';
import { type Answer, type Inbox, nodesOfAlerts } from '../rules/webhook-inbox.ts';
import { briefsIn, type WebhookNews, webhookNewsView } from '../views/webhook-news.ts';

const MAX_PODS = 3;
/** A thread that has been still for longer is out of sight, so a reply goes to the channel too. */
const IN_SIGHT_MS = 10 * MINUTE_MS;

type ResponderParts = IncidentsParts & { readonly incidents: Incidents };

interface Reply extends Omit<Destination, 'channel'> {
  readonly view: View;
  /** Null for the end of alerts, which changes no incident. */
  readonly join: Join | null;
}

/** Finds out what the answer to some alerts should say, in which thread, and whom it notifies. */
export class WebhookResponder {
  readonly #parts: ResponderParts;

  constructor(parts: ResponderParts) {
    this.#parts = parts;
  }

  async respond(cluster: Cluster, answer: Answer, alerts: Inbox): Promise<Reply> {
    const { timeline, clock } = this.#parts;
    const news = await this.#newsOf(cluster, answer, alerts);
    const view = webhookNewsView(news);
    await timeline.note(cluster.name, entryOf(news, answer));
    if (news.kind === 'resolved') return { view, thread: alerts[0]?.answer?.thread, join: null };

    const { cause, thread, saidAtMs, notified } = await this.#incidentOf(cluster, news);
    const troubled = await this.#needingPeople(cluster, briefsIn(news));
    const severity = troubled.map(severityOf).reduce(worseOf, 'none');
    const isWorse = notified === null || severityRank(severity) > severityRank(notified);
    const notifies = troubled.length > 0 && isWorse;
    const isUrgent = notifies && severity === 'critical';
    const node = 'checked' in news ? null : (nodesOfAlerts(alerts)[0] ?? null);
    return {
      view: notifying(notifies ? cluster.config.ALERT_MENTION : [], view),
      thread,
      broadcast: news.kind === 'node' && (isUrgent || clock.nowMs() - saidAtMs > IN_SIGHT_MS),
      join: { cause, node, notified: notifies ? severity : null },
    };
  }

  async #incidentOf(cluster: Cluster, news: WebhookNews): Promise<Incident> {
    const { incidents } = this.#parts;
    if (news.kind === 'storm') return newIncident(STORM, news.nowMs);
    if (news.kind === 'more') return incidentOf(await incidents.of(cluster), STORM, news.nowMs);
    if (news.kind === 'node') return incidents.toJoin(cluster, news.report);
    const gone = { node: nodesOfAlerts(news.alerts)[0] ?? '', components: [], problems: [] };
    return incidentToJoin(await incidents.of(cluster), gone, news.nowMs);
  }

  /** Those that are not well, not snoozed, and not seen to by a standing approval. */
  async #needingPeople(cluster: Cluster, briefs: readonly NodeBrief[]): Promise<NodeBrief[]> {
    const { incidents, offers } = this.#parts;
    const snoozes = await incidents.snoozesOf(cluster.name);
    const awake = briefs.filter((brief) => {
      const leaks = brief.components.flatMap(({ leak }) => leak ?? []);
      const trouble = { node: brief.node, severity: severityOf(brief), leaks };
      return !isWell(brief) && !isSnoozed(snoozes, trouble);
    });
    // Asked once for each cause, since a storm can have thousands of nodes.
    const covered = new Set<string>();
    const components = awake.flatMap((brief) => brief.components);
    for (const { cause, nodes } of groupByCause(cluster.name, components, 0)) {
      const names = nodes.map(({ node }) => node);
      if (await offers.cover(cluster, nodes[0].leak, names)) covered.add(cause);
    }
    return awake.filter((brief) => !isCovered(covered, brief));
  }

  async #newsOf(cluster: Cluster, { kind }: Answer, alerts: Inbox): Promise<WebhookNews> {
    const { checker, offers, clock } = this.#parts;
    const about = { cluster: cluster.name, alerts, nowMs: clock.nowMs() };
    if (kind === 'resolved') return { kind, ...about };
    const names = nodesOfAlerts(alerts);
    if (kind !== 'node') return { kind, ...about, ...(await this.#sample(cluster, names)) };
    const { nodes, problem } = await findCalled([cluster], names);
    if (problem) throw new ProblemError(problem);
    if (!nodes[0]) {
      const target = { cluster: cluster.name, node: names[0] ?? '' };
      return { kind: 'node-gone', ...about, departed: await this.#parts.nodes.lastKnown(target) };
    }
    const [{ report, readings }, pods] = await Promise.all([
      checker.check(nodes[0]),
      this.#podsOf(cluster, alerts),
    ]);
    const offer = await offers.forNode(cluster, report);
    return { kind, ...about, report, readings, offer, pods };
  }

  async #podsOf(cluster: Cluster, alerts: Inbox): Promise<PodFate[]> {
    const fates = await Promise.all(
      alerts
        .filter(({ clues }) => clues.some(({ kind }) => kind === 'pod'))
        .slice(0, MAX_PODS)
        .map(({ clues }) => subjectPodOf(cluster, clues, this.#parts.timeline.recallPod)),
    );
    return mergeFates(fates.filter((fate) => fate !== null));
  }

  /** However large the storm, only the few nodes that look worst are measured. */
  async #sample(
    cluster: Cluster,
    names: readonly string[],
  ): Promise<{ checked: NodeReport[]; known: NodeBrief[] }> {
    const { nodes, checker } = this.#parts;
    const roster = await nodes.roster(cluster.name);
    const briefs = briefsOf(names.flatMap((name) => roster.get(name) ?? [])).sort(troubledFirst);
    const worstFirst = [...new Set([...briefs.map(({ node }) => node), ...names])];
    const found = await findCalled([cluster], worstFirst.slice(0, STORM_LIMITS.nodes));
    const checked = await pMap(found.nodes, async (each) => (await checker.check(each)).report);
    const isChecked = (name: string): boolean => checked.some(({ node }) => node === name);
    return { checked, known: briefs.filter(({ node }) => !isChecked(node)) };
  }
}

/** Whether all that is wrong with the node is leaks with these causes. */
function isCovered(causes: ReadonlySet<string>, { components, problems }: NodeBrief): boolean {
  const unwell = components.filter(({ verdict }) => verdict !== 'healthy');
  if (problems.length > 0 || unwell.length === 0) return false;
  return unwell.every(({ leak }) => leak && causes.has(causeOf(leak)));
}

function entryOf({ cluster, alerts }: WebhookNews, { kind, atMs }: Answer): ClusterEntry {
  const text = someOf([...new Set(alerts.map(({ name }) => name))]);
  const event = kind === 'resolved' ? 'resolved' : 'fired';
  return onNodes({ atMs, event, text }, cluster, nodesOfAlerts(alerts));
}
