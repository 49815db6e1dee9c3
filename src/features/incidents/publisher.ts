import type { Destination } from '../../platform/slack/delivery.ts';
import type { CauseOffer } from '../restarts/index.ts';
import type { Alert } from './rules/alert-rules.ts';
import type { PressureAlert } from './rules/pressure-rules.ts';
import type { WebhookNews } from './webhooks/webhook-news.ts';

/** Where alerts go. A post throws `slack-refused` only if it surely did not arrive. */
export interface Publisher {
  /** Resolves to the alert's thread: its own, if `thread` is null. */
  postAlert(alert: Alert, offer: CauseOffer | null, to: AlertDestination): Promise<string>;
  postPressure(alert: PressureAlert, to: AlertDestination): Promise<string>;
  /** With `broadcast`, a reply is shown in the channel too. */
  postWebhookNews(news: WebhookNews, to: AlertDestination, broadcast: boolean): Promise<string>;
}

export interface AlertDestination extends Destination {
  readonly thread: string | null;
  /** Users and user groups. */
  readonly notify: readonly string[];
}
