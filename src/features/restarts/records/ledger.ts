import { z } from 'zod';
import type { NodeProcess } from '../../../core/node/node-process.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { StoredEntry } from '../../../platform/store/audit-record.ts';
import { TextOrNull, UNCHANGED } from '../../../platform/store/common-schemas.ts';
import type { RecordKind } from '../../../platform/store/kind.ts';
import { emptyLedger, type LedgerState } from '../rules/ledger.ts';
import { StoredGrant } from './grant.ts';
import {
  StoredApprovable,
  StoredBlockers,
  StoredMotive,
  StoredOutcome,
  StoredProcess,
  StoredRequest,
  StoredWarnings,
} from './request.ts';

const StoredRollout = StoredApprovable.extend({
  state: z.discriminatedUnion('kind', [
    z.object({ kind: z.enum(['pending', 'running']) }),
    z.object({ kind: z.literal('done'), stopped: TextOrNull, atMs: z.number() }),
  ]),
  steps: z.array(
    StoredProcess.extend({
      motive: StoredMotive.nullish(),
      warnings: StoredWarnings,
      requestId: TextOrNull,
      outcome: StoredOutcome.nullable(),
    }),
  ),
  stoppedBy: TextOrNull,
  backlog: z
    .object({
      cause: z.string(),
      component: z.enum(['kubelet', 'runtime']),
      motive: StoredMotive.nullable(),
      warnings: StoredWarnings,
      size: z.number(),
      taken: z.number(),
      dropped: z.number(),
      droppedRestarts: z.number(),
      passedOver: z.array(z.string()),
      isListDeleted: z.boolean(),
    })
    .optional(),
  shownAtMs: z.number().optional(),
});

const StoredLoss = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['store', 'cluster']) }),
  z.object({ kind: z.literal('renamed'), from: z.string() }),
]);

const StoredLedger = z.object({
  cluster: z.string(),
  pause: z.object({ by: z.string(), atMs: z.number() }).nullable(),
  halt: z
    .union([z.object({ node: z.string() }), z.object({ node: z.null(), loss: StoredLoss })])
    .nullable(),
  hold: z.object({ blockers: StoredBlockers, sinceMs: z.number() }).optional(),
  isLossUntold: z.boolean().optional(),
  requests: z.array(StoredRequest),
  rollouts: z.array(StoredRollout),
  grants: z.array(StoredGrant),
  launches: z.array(z.object({ id: z.string(), node: z.string(), atMs: z.number() })),
  launchCount: z.number(),
  outbox: z.array(StoredEntry),
  sequence: z.number(),
  installation: z.string().optional(),
  witness: z
    .object({ uid: TextOrNull, seenMark: TextOrNull, mark: z.string(), sequence: z.number() })
    .optional(),
  unwitnessedSinceMs: z.number().optional(),
});

export const LEDGER: RecordKind<LedgerState, z.infer<typeof StoredLedger>> = {
  name: 'restarts',
  schema: StoredLedger,
  ...UNCHANGED,
  // It may have held a pause, or a restart under way. An empty one would forget both, so it halts.
  replacement: (_, cluster) => ({
    ...emptyLedger(cluster),
    halt: { node: null, loss: { kind: 'store' } },
    isLossUntold: true,
  }),
};

const StoredBacklog = z.array(StoredProcess);

export const BACKLOG: RecordKind<readonly NodeProcess[], z.infer<typeof StoredBacklog>> = {
  name: 'rollout-backlog',
  schema: StoredBacklog,
  // It is deleted when its rollout ends. This is for one whose rollout was never saved, or was lost.
  ttlMs: 90 * DAY_MS,
  ...UNCHANGED,
};
