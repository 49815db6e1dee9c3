import { SECOND_MS } from '../../core/node/units.ts';
import type { AuditEntry, AuditLog } from '../../platform/store/audit-entry.ts';
import type { Log } from '../../platform/system/log-port.ts';
import type { Drafts } from './drafts.ts';
import type { LedgerStore } from './ledger-store.ts';
import type { RestartAudience } from './restart-audience.ts';
import type { RestartCluster } from './restart-cluster-port.ts';
import { type Ledger, withMessage } from './rules/ledger.ts';
import { reportOf } from './rules/report.ts';
import type { RestartRequest, Rollout } from './rules/restart-request.ts';

export interface OutboxRelayParts {
  readonly ledgers: LedgerStore;
  readonly drafts: Drafts;
  readonly cluster: RestartCluster;
  readonly audit: AuditLog;
  readonly audience: RestartAudience;
  /** Hears how each restart that was launched has ended. */
  readonly onOutcome: (outcome: string) => void;
  readonly log: Log;
}

/**
 * Passes on what the ledger has recorded: to the audit trail, the log, the Node and Slack. It runs apart
 * from the reconciler, so a slow Slack delays no restart, and a crash loses no news.
 */
export async function relayOutbox(parts: OutboxRelayParts): Promise<void> {
  const ledger = await parts.ledgers.read();
  const unshown = [...ledger.state.requests, ...ledger.state.rollouts].filter(
    (item) => item.shownRevision < item.revision && !wasJustShown(item, ledger.nowMs),
  );
  await Promise.all([
    flushOutbox(parts, ledger.state.outbox),
    ...unshown.map((item) => show(parts, item, ledger)),
  ]);
}

/** Slack allows an app about 50 edits a minute, and a wide rollout changes twice a second. */
const PROGRESS_PAUSE_MS = 5 * SECOND_MS;

function wasJustShown(item: RestartRequest | Rollout, nowMs: number): boolean {
  if (!('steps' in item) || item.state.kind !== 'running') return false;
  return Math.abs(nowMs - (item.shownAtMs ?? 0)) < PROGRESS_PAUSE_MS * item.places.length;
}

async function flushOutbox(parts: OutboxRelayParts, entries: readonly AuditEntry[]): Promise<void> {
  const { ledgers, cluster, audit, onOutcome, log } = parts;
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

async function show(
  { ledgers, drafts, audience, log }: OutboxRelayParts,
  item: RestartRequest | Rollout,
  ledger: Ledger,
): Promise<void> {
  try {
    // The summaries that showed a button for this kubelet follow its request too.
    const summaries = 'steps' in item ? [] : await drafts.link(item);
    const places = item.places.reduce(withMessage, summaries);
    await audience.show(reportOf(ledger, { ...item, places }), (url) =>
      ledgers.change((now) => {
        const place = now.find(item.id)?.places.find(({ responseUrl }) => responseUrl === url);
        if (place) place.responseUses = (place.responseUses ?? 0) + 1;
      }),
    );
  } catch (error) {
    log.warn({ err: error, restartId: item.id }, "a restart's message will be updated later");
    return;
  }
  await ledgers.change((now) => {
    const current = now.find(item.id);
    // If another replica has shown a newer state, this one may have overwritten it. Setting the
    // count back then has the newer state shown again.
    if (current) current.shownRevision = item.revision;
    if (current && 'steps' in current && item.state.kind === 'running')
      current.shownAtMs = now.nowMs;
  });
}
