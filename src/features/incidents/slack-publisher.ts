import { attempt } from '../../core/node/problem.ts';
import type { CauseOffer } from '../restarts/rules/restart-offer.ts';
import { snoozeNameOf } from '../../core/node/snooze-name.ts';
import { aboutNodes, type ThreadSubject } from '../../platform/slack/thread-subject.ts';
import { urgencyOf } from '../../core/node/urgency-of.ts';
import { alertView } from './views/alert.ts';
import type { Message } from '../../platform/slack/views/blocks.ts';
import { digestView } from '../digests/views/digest.ts';
import { notifying, urgent } from '../../platform/slack/views/notifying.ts';
import { causeOfferBlocks } from '../restarts/views/offer.ts';
import { pressureView } from './views/pressure.ts';
import { tableUpload } from '../../platform/slack/views/uploads.ts';
import { webhookNewsView } from './views/webhook-news.ts';
import type { Log } from '../../platform/system/log-port.ts';
import type {
  AlertDestination,
  Destination,
  DigestWithOffers,
  FollowUp,
  Publisher,
} from './publisher.ts';
import type { WebhookNews } from './webhooks/webhook-news.ts';
import type { Messenger } from '../../platform/slack/messenger.ts';
import { SlackRefusal } from '../../platform/slack/slack-call.ts';

type PostedAlert = Parameters<Publisher['postAlert']>[0];

export class SlackPublisher implements Publisher {
  readonly #messenger: Messenger;
  readonly #log: Log;

  constructor(messenger: Messenger, log: Log) {
    this.#messenger = messenger;
    this.#log = log;
  }

  async postAlert(
    alert: PostedAlert,
    offer: CauseOffer | null,
    to: AlertDestination,
  ): Promise<string> {
    const about = subjectOf(alert);
    const view = { ...alertView(alert, causeOfferBlocks(offer), to.mayRepeat), about };
    return this.#postTo(to, view, 'urgent' in alert && alert.urgent && offer?.kind !== 'covered');
  }

  postPressure(
    alert: Parameters<Publisher['postPressure']>[0],
    to: AlertDestination,
  ): Promise<string> {
    const about = aboutNodes(
      alert.cluster,
      alert.nodes.map(({ node }) => node),
    );
    // Evictions have begun, so no forecast is counted from the time.
    const view = urgent(urgencyOf(alert.nodes, 0), pressureView(alert, to.mayRepeat));
    return this.#postTo(to, { ...view, about }, false);
  }

  postWebhookNews(news: WebhookNews, to: AlertDestination, broadcast: boolean): Promise<string> {
    return this.#postTo(to, webhookNewsView(news, to.mayRepeat), broadcast);
  }

  /** In its thread if it has one that is still open, or else as a new message. */
  async #postTo(to: AlertDestination, content: Message, broadcast: boolean): Promise<string> {
    const view = notifying(to.notify, content);
    if (to.thread !== null) {
      try {
        await this.#messenger.post(to.channel, view, { threadTs: to.thread, broadcast });
        return to.thread;
      } catch (error) {
        if (!(error instanceof SlackRefusal && error.isThreadClosed)) throw error;
      }
    }
    return (await this.#messenger.post(to.channel, view)).ts;
  }

  async postDigest(
    { digest, offers, grants }: DigestWithOffers,
    to: Destination,
  ): Promise<FollowUp> {
    const view = digestView(digest, offers.map(causeOfferBlocks), to.mayRepeat, grants);
    const posted = await this.#messenger.post(to.channel, view);
    return async () => {
      const table = digest.isAllWell ? null : tableUpload(digest);
      const shared = table && (await attempt(this.#messenger.upload(posted, [table])));
      if (shared?.ok === false) this.#log.warn(shared.problem, "A digest's table was not shared");
    };
  }
}

function subjectOf(alert: PostedAlert): ThreadSubject | undefined {
  if (!('group' in alert)) return undefined;
  const { cluster, nodes, cause: id } = alert.group;
  const cause = { id, snoozeName: snoozeNameOf(alert.leak) };
  return {
    ...aboutNodes(
      cluster,
      nodes.map(({ node }) => node),
    ),
    cause,
  };
}
