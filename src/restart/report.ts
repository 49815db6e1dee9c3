import type { RestartReport } from '../model/restart-offer.ts';
import type { RestartRequest, Rollout } from '../model/restart-request.ts';
import { waitOf } from './gates.ts';
import type { Ledger } from './ledger.ts';

export function reportOf(ledger: Ledger, item: RestartRequest | Rollout): RestartReport {
  const { cluster } = ledger.state;
  if ('steps' in item) {
    const current = ledger.request(item.steps.find(({ outcome }) => !outcome)?.requestId ?? null);
    return { cluster, item, current: current ?? null };
  }
  const rollout = ledger.rollout(item.rolloutId) ?? null;
  return { cluster, item, wait: waitOf(ledger, item), rollout };
}
