import { attempt, type Problem, ProblemError } from '../../../core/node/problem.ts';
import { isGroupId } from '../../../platform/access/actor.ts';
import type { People } from '../../../platform/access/people.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import type { Messenger } from '../../../platform/slack/messenger.ts';
import { succeeds } from '../../../platform/slack/slack-call.ts';
import type { View } from '../../../platform/slack/views/blocks.ts';
import { notifying } from '../../../platform/slack/views/notifying.ts';
import type { GrantAudience } from '../grant-audience.ts';
import type { RestartAudience } from '../restart-audience.ts';
import type { GrantNotice, GrantReport } from '../rules/grant.ts';
import type { RestartReport } from '../rules/restart-offer.ts';
import {
  isDelegated,
  type MessageRef,
  type RestartRequest,
  type Rollout,
} from '../rules/restart-request.ts';
import { grantNoticeView, grantView } from '../views/grant.ts';
import { lossView } from '../views/pause.ts';
import { haltView } from '../views/request.ts';
import { reportView, withNoMoreProgress } from '../views/restart-report.ts';

/** A response URL works five times. One is kept for the outcome, and one for a reply to the click. */
const MAX_PROGRESS_RESPONSES = 3;

type OnResponse = Parameters<RestartAudience['show']>[1];

/** Keeps the messages about one cluster's restarts true. It throws while Slack is out of reach. */
export class RestartMessages implements RestartAudience, GrantAudience {
  readonly #cluster: Cluster;
  readonly #messenger: Messenger;
  readonly #people: People;

  constructor(cluster: Cluster, messenger: Messenger, people: People) {
    this.#people = people;
    this.#cluster = cluster;
    this.#messenger = messenger;
  }

  async show(report: RestartReport, onResponse: OnResponse): Promise<void> {
    const { item } = report;
    const view = reportView(report);
    const isOver = item.state.kind === 'done';
    const wentUnused = isOver && item.approvals.length === 0 && !('wasApproved' in item);
    const places = item.places.filter(({ isSummary }) => !(isSummary && wentUnused));
    const reached = await Promise.all(
      places.map(
        async (place) =>
          (await this.#update(place, view)) || this.#respond(place, view, isOver, onResponse),
      ),
    );

    const needsAttention = isOver || (item.state.kind === 'pending' && item.approvals.length === 0);
    if (needsAttention) {
      for (const userId of withoutMessage(item, places, reached)) {
        await succeeds(this.#messenger.post(userId, view));
      }
    }
  }

  alarm(request: RestartRequest, rollout: Rollout | null): Promise<void> {
    return this.#reachSomebody(this.#forOnCall(haltView(this.#cluster.name, request)), [
      (rollout ?? request).places.at(-1)?.channel,
      ...request.approvals.map(({ by }) => by),
    ]);
  }

  alarmOfLoss(halted: Problem, pausedBy: string | null): Promise<void> {
    return this.#reachSomebody(this.#forOnCall(lossView(halted, pausedBy)), []);
  }

  #forOnCall(view: View): View {
    return notifying(this.#cluster.config.ALERT_MENTION, view);
  }

  async showGrant(report: GrantReport): Promise<void> {
    const view = grantView(report);
    for (const place of report.grant.places) {
      if ((await this.#update(place, view)) || !place.responseUrl) continue;
      // Outside the bot's channels, only the click's answer can show that it counted.
      const { responseUrl } = place;
      if (report.grant.restarts === 0)
        await attempt(this.#messenger.respond(responseUrl, view, 'replace'));
    }
  }

  async tellOfGrant(report: GrantReport, notice: GrantNotice): Promise<void> {
    const view = grantNoticeView(report, notice);
    const { channel, ts } = report.grant.places.at(-1) ?? {};
    if (channel && ts && (await succeeds(this.#messenger.post(channel, view, { threadTs: ts }))))
      return;
    await this.#reachSomebody(
      view,
      report.grant.approvals.map(({ by }) => by),
    );
  }

  /** Tries the alert channel, then the given channels and people, then every approver. */
  async #reachSomebody(view: View, closest: readonly (string | undefined)[]): Promise<void> {
    const { ALERT_CHANNEL, RESTART_APPROVERS } = this.#cluster.config;
    for (const id of [ALERT_CHANNEL, ...closest, ...RESTART_APPROVERS]) {
      if (!id) continue;
      const channels = isGroupId(id) ? await this.#people.membersOf(id).catch(() => []) : [id];
      for (const channel of channels) {
        if ((await attempt(this.#messenger.post(channel, view))).ok) return;
      }
    }
    throw new ProblemError({
      code: 'alarm-undelivered',
      cause: `Restarts in ${this.#cluster.name} need a person, and Slack has taken that alarm in no channel.`,
      next: 'The bot keeps trying. Check `ALERT_CHANNEL` with `kubelet-check doctor`.',
    });
  }

  async #update({ channel, ts }: MessageRef, view: View): Promise<boolean> {
    return !!ts && succeeds(this.#messenger.update({ channel, ts }, view));
  }

  async #respond(
    { responseUrl, responseUses = 0 }: MessageRef,
    view: View,
    isOver: boolean,
    onResponse: OnResponse,
  ): Promise<boolean> {
    if (!responseUrl || (!isOver && responseUses >= MAX_PROGRESS_RESPONSES)) return false;
    const isLastProgress = !isOver && responseUses === MAX_PROGRESS_RESPONSES - 1;
    const shown = isLastProgress ? withNoMoreProgress(view) : view;
    const reached = await succeeds(this.#messenger.respond(responseUrl, shown, 'replace'));
    await onResponse(responseUrl);
    return reached;
  }
}

/** Those who clicked on a message that is now out of reach, or approved with no message at all. */
function withoutMessage(
  item: RestartRequest | Rollout,
  places: readonly MessageRef[],
  reached: readonly boolean[],
): Set<string> {
  const isShownElsewhere = 'rolloutId' in item && isDelegated(item);
  if (places.length === 0 && !isShownElsewhere) return new Set(item.approvals.map(({ by }) => by));
  return new Set(
    places.flatMap(({ userId }, index) => (userId && !reached[index] ? [userId] : [])),
  );
}
