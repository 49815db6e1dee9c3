import type { Alert } from './rules/alert-rules.ts';
import type { Digest } from '../digests/rules/digest.ts';
import type { PressureAlert } from './rules/pressure-rules.ts';
import type { GrantReport } from '../restarts/rules/grant.ts';
import { type Problem, ProblemError } from '../../core/node/problem.ts';
import type { CauseOffer, RestartReport } from '../restarts/rules/restart-offer.ts';
import type { RestartRequest, Rollout } from '../restarts/rules/restart-request.ts';
import type { WebhookNews } from './webhooks/webhook-news.ts';

/** Where alerts and digests go. A post throws `slack-refused` only if it surely did not arrive. */
export interface Publisher {
  /** Resolves to the alert's thread: its own, if `thread` is null. */
  postAlert(alert: Alert, offer: CauseOffer | null, to: AlertDestination): Promise<string>;
  postPressure(alert: PressureAlert, to: AlertDestination): Promise<string>;
  /** With `broadcast`, a reply is shown in the channel too. */
  postWebhookNews(news: WebhookNews, to: AlertDestination, broadcast: boolean): Promise<string>;
  postDigest(digest: DigestWithOffers, to: Destination): Promise<FollowUp>;
}

/** Whether a post was refused for a reason that stands until a person changes something. */
export function isLastingRefusal(error: unknown): boolean {
  return error instanceof ProblemError && 'isTemporary' in error && error.isTemporary === false;
}

export interface DigestWithOffers {
  readonly digest: Digest;
  /** For the first few causes, in their order. */
  readonly offers: readonly (CauseOffer | null)[];
  /** The standing approvals of its clusters. */
  readonly grants: readonly GrantReport[];
}

export interface Destination {
  readonly channel: string;
  /** An earlier attempt may have got through. */
  readonly mayRepeat: boolean;
}

export interface AlertDestination extends Destination {
  readonly thread: string | null;
  /** Users and user groups. */
  readonly notify: readonly string[];
}

/** Attachments, which wait until the message is recorded. It never fails. */
export type FollowUp = () => Promise<void>;

/** Where people follow one cluster's restarts. A call that throws is made again later. */
export interface RestartAudience {
  /** It calls `onResponse` for each use that it makes of a response URL. */
  show(report: RestartReport, onResponse: (url: string) => Promise<void>): Promise<void>;
  /** Says that a failed restart needs a person. Throws unless that has reached somebody. */
  alarm(request: RestartRequest, rollout: Rollout | null): Promise<void>;
  /** Likewise, that the store has lost data. */
  alarmOfLoss(halted: Problem, pausedBy: string | null): Promise<void>;
}
