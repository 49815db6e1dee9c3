import { isWell, type NodeBrief } from '../../../core/node/report.ts';
import type { ClusterSettings } from '../../../platform/config/types.ts';
import type { CauseOffer } from '../../restarts/index.ts';
import type { Alert } from './alert-rules.ts';

/** Whatever starts or continues a thread in the alert channel. */
export type News =
  | (Alert & { readonly offer: CauseOffer | null })
  /** Memory pressure, or a webhook's alert, with what the bot has found on its nodes. */
  | { readonly kind: 'nodes'; readonly nodes: readonly NodeBrief[] };

/** The users and user groups who should hear of it at once. Good news wakes nobody. */
export function whomToNotify(
  news: News,
  { ALERT_MENTION }: Pick<ClusterSettings, 'ALERT_MENTION'>,
): readonly string[] {
  if (news.kind === 'nodes') return news.nodes.every(isWell) ? [] : ALERT_MENTION;
  if (!('group' in news)) return [];
  // A standing approval restarts even a critical node at once, and calls for a person if it cannot.
  return news.offer?.kind === 'covered' ? [] : ALERT_MENTION;
}
