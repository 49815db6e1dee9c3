import { snoozeNameOf } from '../../core/node/snooze-name.ts';
import { urgencyOf } from '../../core/node/worst-first.ts';
import type { Messenger } from '../../platform/slack/messenger.ts';
import { SlackRefusal } from '../../platform/slack/slack-call.ts';
import { aboutNodes, type ThreadSubject } from '../../platform/slack/thread-subject.ts';
import type { View } from '../../platform/slack/views/blocks.ts';
import { notifying, urgent } from '../../platform/slack/views/notifying.ts';
import { type CauseOffer, causeOfferBlocks } from '../restarts/index.ts';
import type { AlertDestination, Publisher } from './publisher.ts';
import { alertView } from './views/alert.ts';
import { pressureView } from './views/pressure.ts';
import { webhookNewsView } from './views/webhook-news.ts';
import type { WebhookNews } from './webhooks/webhook-news.ts';

type PostedAlert = Parameters<Publisher['postAlert']>[0];

export class SlackPublisher implements Publisher {
  readonly #messenger: Messenger;

  constructor(messenger: Messenger) {
    this.#messenger = messenger;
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
  async #postTo(to: AlertDestination, content: View, broadcast: boolean): Promise<string> {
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
