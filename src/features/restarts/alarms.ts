import type { LedgerStore } from './ledger-store.ts';
import type { RestartAudience } from './restart-audience.ts';
import { shutdownRefusal } from './rules/gates.ts';
import type { RestartRequest } from './rules/restart-request.ts';

/** Tells people why restarts have halted. It fails, and so runs again, until somebody has been told. */
export async function raiseAlarms(ledgers: LedgerStore, audience: RestartAudience): Promise<void> {
  const ledger = await ledgers.read();
  const halted = ledger.state.isLossUntold && shutdownRefusal(ledger);
  if (halted) {
    await audience.alarmOfLoss(halted, ledger.state.pause?.by ?? null);
    await ledgers.change(({ state }) => delete state.isLossUntold);
  }
  const raise = async (request: RestartRequest): Promise<void> => {
    await audience.alarm(request, ledger.rollout(request.rolloutId) ?? null);
    await ledgers.change((now) => {
      const current = now.request(request.id);
      if (current) current.alarm = 'sent';
    });
  };
  const due = ledger.state.requests.filter(({ alarm }) => alarm === 'due');
  const results = await Promise.allSettled(due.map(raise));
  const failure = results.find((result) => result.status === 'rejected');
  if (failure) throw failure.reason;
}
