import { type RestartRequest, isAlarmDue } from '../../model/restart-request.ts';
import type { RestartAudience } from '../ports/publisher.ts';
import type { LedgerStore } from './ledger-store.ts';

/** Tells people why restarts have halted. It fails, and so runs again, until somebody has been told. */
export async function raiseAlarms(ledgers: LedgerStore, audience: RestartAudience): Promise<void> {
  const ledger = await ledgers.read();
  if (ledger.state.isLossUntold) {
    await audience.alarmOfLoss();
    await ledgers.change(({ state }) => delete state.isLossUntold);
  }
  const raise = async (request: RestartRequest): Promise<void> => {
    await audience.alarm(request, ledger.rollout(request.rolloutId) ?? null);
    await ledgers.change((now) => {
      const current = now.request(request.id);
      if (current) current.alarm = 'sent';
    });
  };
  const results = await Promise.allSettled(ledger.state.requests.filter(isAlarmDue).map(raise));
  const failure = results.find((result) => result.status === 'rejected');
  if (failure) throw failure.reason;
}
