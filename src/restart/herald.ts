import type { Log } from '../log.ts';
import type { Audit, AuditEntry } from './audit.ts';
import type { Ledger, LedgerBook } from './ledger.ts';
import type { Request, Rollout } from './request.ts';
import type { Site } from './site.ts';

/** Where people follow restarts. A call that throws is made again later. */
export interface Audience {
  show(item: Request | Rollout, ledger: Ledger): Promise<void>;
}

export interface HeraldParts {
  readonly book: LedgerBook;
  readonly site: Site;
  readonly audit: Audit;
  readonly audience: Audience;
  /** Hears how each restart that was launched has ended. */
  readonly onOutcome: (outcome: string) => void;
  readonly log: Log;
}

/**
 * Tells what the ledger has recorded: to the audit trail, the log, the Node and Slack. It runs apart
 * from the reconciler, so a slow Slack delays no restart, and a crash loses no news.
 */
export async function tellNews(parts: HeraldParts): Promise<void> {
  const ledger = await parts.book.read();
  const untold = [...ledger.state.requests, ...ledger.state.rollouts].filter(
    (item) => item.shownRevision < item.revision,
  );
  await Promise.all([
    flushOutbox(parts, ledger.state.outbox),
    ...untold.map((item) => show(parts, item, ledger)),
  ]);
}

async function flushOutbox(parts: HeraldParts, entries: readonly AuditEntry[]): Promise<void> {
  const { book, site, audit, onOutcome, log } = parts;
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
      site.recordEvent(entry).catch((err: unknown) => log.warn({ err }, 'no Event on the Node')),
    ),
  );
  await book.change(({ state }) => {
    state.outbox = state.outbox.filter(({ sequence }) => sequence > last.sequence);
  });
}

async function show(
  { book, audience, log }: HeraldParts,
  item: Request | Rollout,
  ledger: Ledger,
): Promise<void> {
  try {
    await audience.show(item, ledger);
  } catch (error) {
    log.warn({ err: error, restartId: item.id }, "a restart's message will be updated later");
    return;
  }
  await book.change((now) => {
    const current = now.find(item.id);
    // Setting it back, if another replica got further, has the newer state shown once more.
    if (current) current.shownRevision = item.revision;
  });
}
