import type { Grant } from '../rules/grant.ts';
import { SECOND_MS } from '../../../core/node/units.ts';
import type { GrantAudience } from '../grant-audience.ts';
import { LedgerStore } from '../ledger-store.ts';

/** A busy grant restarts a node every few seconds, and its message need not show each. */
const PROGRESS_PAUSE_MS = 15 * SECOND_MS;

/** Keeps each grant's message true, and posts its notices. What fails is tried at the next run. */
export async function relayGrantNews(ledgers: LedgerStore, audience: GrantAudience): Promise<void> {
  const { state, nowMs } = await ledgers.read();
  const edit = ({ id }: Grant, change: (grant: Grant) => void): Promise<void> =>
    ledgers.change((ledger) => {
      const current = ledger.grant(id);
      if (current) change(current);
    });
  const relay = async (grant: Grant): Promise<void> => {
    const report = { cluster: state.cluster, grant };
    for (const notice of grant.notices) {
      await audience.tellOfGrant(report, notice);
      await edit(grant, (current) => {
        current.notices = current.notices.filter(({ id }) => id !== notice.id);
      });
    }
    const isBusy = grant.state.kind === 'active' && grant.restarts > 0;
    const wasJustShown = isBusy && Math.abs(nowMs - (grant.shownAtMs ?? 0)) < PROGRESS_PAUSE_MS;
    if (grant.shownRevision >= grant.revision || wasJustShown) return;
    await audience.showGrant(report);
    await edit(grant, (current) => {
      current.shownRevision = grant.revision;
      if (isBusy) current.shownAtMs = nowMs;
    });
  };
  const results = await Promise.allSettled(state.grants.map(relay));
  const failure = results.find((result) => result.status === 'rejected');
  if (failure) throw failure.reason;
}
