import type { RestartReport } from '../model/restart-offer.ts';
import type { MessageRef, RestartRequest, Rollout } from '../model/restart-request.ts';
import type { Message } from '../present/slack/blocks.ts';
import { haltView } from '../present/slack/request.ts';
import { reportView } from '../present/slack/restart-report.ts';
import type { Cluster } from '../services/ports/cluster.ts';
import type { RestartAudience } from '../services/ports/publisher.ts';
import type { Messenger } from './messenger.ts';
import { SlackRefusal } from './slack-call.ts';

/** Keeps the messages about one cluster's restarts true. It throws while Slack is out of reach. */
export class RestartMessages implements RestartAudience {
  readonly #cluster: Cluster;
  readonly #messenger: Messenger;

  constructor(cluster: Cluster, messenger: Messenger) {
    this.#cluster = cluster;
    this.#messenger = messenger;
  }

  async show(report: RestartReport): Promise<void> {
    const { item } = report;
    const view = reportView(report);
    const isOver = item.state.kind === 'done';
    const wentUnused = isOver && item.approvals.length === 0;
    const places = item.places.filter(({ isSummary }) => !(isSummary && wentUnused));
    const reached = await Promise.all(places.map((place) => this.#rewrite(place, view)));

    const needsAttention = isOver || (item.state.kind === 'pending' && item.approvals.length === 0);
    if (needsAttention) {
      for (const userId of withoutMessage(item, places, reached)) {
        await succeeds(this.#messenger.post(userId, view));
      }
    }
    if ('rollout' in report) await this.#soundAlarm(report.item, report.rollout);
  }

  async #rewrite({ channel, ts, responseUrl }: MessageRef, view: Message): Promise<boolean> {
    if (ts && (await succeeds(this.#messenger.update({ channel, ts }, view)))) return true;
    return !!responseUrl && succeeds(this.#messenger.respond(responseUrl, view, 'replace'));
  }

  async #soundAlarm(request: RestartRequest, rollout: Rollout | null): Promise<void> {
    if (request.state.kind !== 'done' || request.state.outcome.kind !== 'failed') return;
    const view = haltView(this.#cluster.name, request, request.state.outcome);
    const { places } = rollout ?? request;
    const channels = [
      this.#cluster.config.ALERT_CHANNEL,
      places.at(-1)?.channel,
      request.approvals[0]?.by,
    ];
    for (const channel of channels) {
      if (channel && (await succeeds(this.#messenger.post(channel, view)))) return;
    }
  }
}

/** Those who clicked on a message that is now out of reach, or approved with no message at all. */
function withoutMessage(
  item: RestartRequest | Rollout,
  places: readonly MessageRef[],
  reached: readonly boolean[],
): Set<string> {
  const isPartOfRollout = 'rolloutId' in item && item.rolloutId !== null;
  if (places.length === 0 && !isPartOfRollout) return new Set(item.approvals.map(({ by }) => by));
  return new Set(
    places.flatMap(({ userId }, index) => (userId && !reached[index] ? [userId] : [])),
  );
}

/** False when Slack said no for good. A failure that may pass is thrown, to be tried again. */
async function succeeds(call: Promise<unknown>): Promise<boolean> {
  try {
    await call;
    return true;
  } catch (error) {
    if (error instanceof SlackRefusal && error.reason !== 'ratelimited') return false;
    throw error;
  }
}
