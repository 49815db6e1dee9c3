import { isDeepStrictEqual } from 'node:util';
import type { AuditLog } from '../../platform/store/audit-entry.ts';
import type { Log } from '../../platform/system/log-port.ts';
import type { LedgerStore } from './ledger-store.ts';
import type { RestartCluster } from './restart-cluster-port.ts';
import type { Notice } from './rules/ledger.ts';

// Passes on what the ledger has recorded. It runs apart from the reconciler, so that nothing slow
// delays a restart, and takes an entry out only afterwards, so that a crash loses none.

export interface AuditRelayParts {
  readonly ledgers: LedgerStore;
  readonly cluster: Pick<RestartCluster, 'recordEvent'>;
  readonly audit: AuditLog;
  /** Hears how each restart that was launched has ended. */
  readonly onOutcome: (outcome: string) => void;
  readonly log: Log;
}

/** To the audit trail, the log and the Node. */
export async function relayAudit({
  ledgers,
  cluster,
  audit,
  onOutcome,
  log,
}: AuditRelayParts): Promise<void> {
  const entries = (await ledgers.read()).state.outbox;
  const last = entries.at(-1);
  if (!last) return;
  for (const entry of entries) await audit.append(entry);
  for (const entry of entries) {
    log.info({ audit: entry }, 'audit');
    if (['restarted', 'failed', 'never-ran'].includes(entry.event)) onOutcome(entry.event);
  }
  // An Event is a courtesy: a cluster that is down must not hold up the trail.
  await Promise.all(
    entries.map((entry) =>
      cluster.recordEvent(entry).catch((err: unknown) => log.warn({ err }, 'no Event on the Node')),
    ),
  );
  await ledgers.change(({ state }) => {
    state.outbox = state.outbox.filter(({ sequence }) => sequence > last.sequence);
  });
}

/** `send` must take the same notice only once. */
export async function relayNotices(
  ledgers: LedgerStore,
  send: (notice: Notice) => Promise<unknown>,
): Promise<void> {
  const relay = async (notice: Notice): Promise<void> => {
    await send(notice);
    await ledgers.change(({ state }) => {
      state.notices = state.notices.filter((each) => !isDeepStrictEqual(each, notice));
    });
  };
  const { notices } = (await ledgers.read()).state;
  await Promise.all(notices.filter(({ atMs }) => atMs !== null).map(relay));
}
