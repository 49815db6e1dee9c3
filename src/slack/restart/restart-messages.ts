import type { Cluster } from '../../cluster/cluster.ts';
import { waitOf } from '../../restart/gates.ts';
import type { Ledger } from '../../restart/ledger.ts';
import type { Place, Request, Rollout } from '../../restart/request.ts';
import type { Messenger } from '../messenger.ts';
import { SlackRefusal } from '../slack-call.ts';
import type { Message } from '../views/blocks.ts';
import { haltView, requestView } from './request-view.ts';
import { rolloutView } from './rollout-view.ts';

/** Keeps the messages about one cluster's restarts true. It throws while Slack is out of reach. */
export class RestartMessages {
  readonly #cluster: Cluster;
  readonly #messenger: Messenger;

  constructor(cluster: Cluster, messenger: Messenger) {
    this.#cluster = cluster;
    this.#messenger = messenger;
  }

  async show(item: Request | Rollout, ledger: Ledger): Promise<void> {
    const view = viewOf(item, ledger);
    const isOver = item.state.kind === 'done';
    const wentUnused = isOver && item.approvals.length === 0;
    const places = item.places.filter(({ isSummary }) => !(isSummary && wentUnused));
    const reached = await Promise.all(places.map((place) => this.#rewrite(place, view)));

    const needsAttention = isOver || (item.state.kind === 'pending' && item.approvals.length === 0);
    if (needsAttention) {
      for (const userId of leftInTheDark(item, places, reached)) {
        await succeeds(this.#messenger.post(userId, view));
      }
    }
    if (!('steps' in item)) await this.#soundAlarm(item, ledger);
  }

  async #rewrite({ channel, ts, responseUrl }: Place, view: Message): Promise<boolean> {
    if (ts && (await succeeds(this.#messenger.update({ channel, ts }, view)))) return true;
    return !!responseUrl && succeeds(this.#messenger.respond(responseUrl, view, 'replace'));
  }

  async #soundAlarm(request: Request, ledger: Ledger): Promise<void> {
    if (request.state.kind !== 'done' || request.state.outcome.kind !== 'failed') return;
    const view = haltView(this.#cluster.name, request, request.state.outcome);
    const { places } = ledger.rollout(request.rolloutId) ?? request;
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

/** A request or a rollout as it stands in the ledger. */
export function viewOf(item: Request | Rollout, ledger: Ledger): Message {
  const { cluster } = ledger.state;
  if (!('steps' in item)) return requestView(cluster, item, waitOf(ledger, item));
  const current = ledger.request(item.steps.find(({ outcome }) => !outcome)?.requestId ?? null);
  return rolloutView(cluster, item, current ?? null);
}

/** Those who clicked on a message that is now out of reach, or approved with no message at all. */
function leftInTheDark(
  item: Request | Rollout,
  places: readonly Place[],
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
