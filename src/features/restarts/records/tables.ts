import * as z from 'zod';
import type { NodeProcess } from '../../../core/node/node-process.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { TextOrNull } from '../../../platform/store/common-schemas.ts';
import { listKind, recordKind } from '../../../platform/store/kind.ts';
import type { TablesOf } from '../../../platform/store/record-table.ts';
import { profilesKind } from '../../nodes/index.ts';
import { NodeApprovalSchema } from '../rules/approval.ts';
import { emptyLedger, LedgerSchema, type LedgerState } from '../rules/ledger.ts';
import { ProcessSchema } from '../rules/restart.ts';

const LEDGER = recordKind<LedgerState>('restarts', LedgerSchema, {
  // It may have held a pause, or a restart under way. An empty one would forget both, so it halts.
  replacement: (_, cluster) => ({
    ...emptyLedger(cluster),
    halt: { node: null, loss: { kind: 'store' } },
    notices: [{ kind: 'loss', atMs: null }],
  }),
});

const BACKLOG = recordKind<readonly NodeProcess[]>('rollout-backlog', z.array(ProcessSchema), {
  // It is deleted when its rollout ends. This is for one whose rollout was never saved, or was lost.
  ttlMs: 90 * DAY_MS,
});

/**
 * What a restart button showed when nobody had asked for a restart. It binds nobody, and is not in
 * the ledger until the first click on it.
 */
const DraftSchema = z.object({
  approval: NodeApprovalSchema,
  /** The approval or the restart that the first click led to. */
  usedFor: TextOrNull,
});
export type Draft = z.infer<typeof DraftSchema>;

const DRAFT = recordKind<Draft>('restart-draft', DraftSchema, {
  // Longer than the longest `RESTART_REQUEST_TTL`, by which its button expires.
  ttlMs: 25 * DAY_MS,
});

const PROFILE_KEYS = listKind<string>('restart-profile-keys', z.string());

export const RESTART_RECORDS = {
  ledgers: LEDGER,
  /** By the rollout's id. */
  backlogs: BACKLOG,
  drafts: DRAFT,
  restartProfiles: profilesKind('restart-profiles'),
  /** Which of a cluster's `restartProfiles` exist, oldest first. */
  restartProfileKeys: PROFILE_KEYS,
};

export type RestartTables = TablesOf<typeof RESTART_RECORDS>;
