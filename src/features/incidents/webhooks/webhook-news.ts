import type { PodFate } from '../../../core/node/pod-fate.ts';
import type { Reading } from '../../../core/node/reading.ts';
import type { NodeBrief, NodeReport } from '../../../core/node/report.ts';
import type { Offer } from '../../restarts/index.ts';
import type { ReceivedAlert } from '../rules/webhook-inbox.ts';

/** What the bot has to say of some alerts that a webhook brought, all of one cluster. */
export type WebhookNews = {
  readonly cluster: string;
  readonly nowMs: number;
  readonly alerts: readonly ReceivedAlert[];
} & (
  | {
      readonly kind: 'node';
      readonly report: NodeReport;
      readonly readings: readonly Reading[];
      readonly offer: Offer | null;
      readonly pods: readonly PodFate[];
    }
  | { readonly kind: 'node-gone' }
  /** The webhook's URL names this cluster, and their labels name others. */
  | { readonly kind: 'clusters-disagree' }
  | {
      readonly kind: 'storm';
      /** It follows an earlier summary. */
      readonly isMore: boolean;
      /** The few nodes that were checked for it. */
      readonly checked: readonly NodeReport[];
      /** The others, as far as sweeps know them. */
      readonly known: readonly NodeBrief[];
    }
  | { readonly kind: 'resolved' }
);
