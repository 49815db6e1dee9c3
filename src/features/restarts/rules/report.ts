import type { RestartReport } from './restart-offer.ts';
import { type RestartRequest, type Rollout, tallyOf } from './restart-request.ts';
import { waitOf } from './gates.ts';
import type { Ledger } from './ledger.ts';
import { paceOf } from './pace.ts';

export function reportOf(ledger: Ledger, item: RestartRequest | Rollout): RestartReport {
  const { cluster } = ledger.state;
  if ('steps' in item) {
    const current = item.steps.flatMap((step) =>
      step.outcome ? [] : (ledger.request(step.requestId) ?? []),
    );
    const { nodes, over } = tallyOf(item);
    return { cluster, item, current, pace: paceOf(ledger, nodes, nodes - over) };
  }
  const isCovered = ledger.state.grants.some(
    ({ state, cause }) => state.kind === 'active' && cause === item.motive?.leak?.cause,
  );
  const allowsStanding = ledger.policy.RESTART_STANDING_MAX > 0 && !isCovered;
  const rollout = ledger.rollout(item.rolloutId) ?? null;
  return { cluster, item, wait: waitOf(ledger, item), rollout, allowsStanding };
}
