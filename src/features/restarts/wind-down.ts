import { MINUTE_MS, SECOND_MS } from '../../core/node/units.ts';
import type { Clock } from '../../platform/system/clock.ts';
import type { Approvals } from './approvals.ts';
import { endApproval } from './rules/endings.ts';

/** A cluster that no longer answers would hold a restart's pod for ever. */
const MAX_WAIT_MS = 20 * MINUTE_MS;

/** For a bot whose store ends with it: ends every approval, and sees begun restarts through. */
export async function windDown(
  approvals: Approvals,
  clock: Clock,
  onWait: (node: string) => void,
): Promise<void> {
  const told = new Set<string>();
  for (const endMs = clock.nowMs() + MAX_WAIT_MS; clock.nowMs() < endMs;) {
    const unfinished = await approvals.change((ledger) => {
      for (const each of ledger.state.approvals) endApproval(ledger, each, 'The bot is stopping.');
      return ledger.state.restarts.find(({ state }) => state.kind !== 'done' || !state.podRemoved);
    });
    if (!unfinished) return;
    if (!told.has(unfinished.id)) onWait(unfinished.node);
    told.add(unfinished.id);
    await clock.sleep(SECOND_MS);
  }
}
