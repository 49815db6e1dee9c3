import { z } from 'zod';
import type { AuditEntry, AuditEvent } from '../../../model/audit-entry.ts';
import type { NodeProcess } from '../../../model/node-process.ts';
import { subjectOf } from '../../../model/restart-request.ts';
import { DAY_MS } from '../../../model/units.ts';
import { emptyLedger, type LedgerState } from '../../../restart/ledger.ts';
import { LOST_LEDGER } from '../../../restart/pause.ts';
import { FIRST_VERSION, TextOrNull, UNCHANGED } from './common.ts';
import { StoredGrant } from './grant.ts';
import type { RecordKind, Written } from './kind.ts';
import {
  readRequest,
  StoredApprovable,
  StoredBlockers,
  StoredMotive,
  StoredOutcome,
  StoredProcess,
  StoredRequest,
  writeRequest,
} from './request.ts';

const StoredEntry = z.object({
  at: z.iso.datetime(),
  sequence: z.number(),
  cluster: z.string(),
  node: TextOrNull,
  requestId: TextOrNull,
  // Any name, since the trail of a later release may have more kinds of event.
  event: z.custom<AuditEvent>((event) => typeof event === 'string'),
  by: TextOrNull,
  text: z.string(),
  component: z.literal('runtime').optional(),
  grant: z.object({ id: z.string(), approvers: z.array(z.string()) }).optional(),
});

export const AUDIT_ENTRY: RecordKind<AuditEntry, z.infer<typeof StoredEntry>> = {
  name: 'audit',
  ...FIRST_VERSION,
  schema: StoredEntry,
  ...UNCHANGED,
};

const StoredRollout = StoredApprovable.extend({
  state: z.discriminatedUnion('kind', [
    z.object({ kind: z.enum(['pending', 'running']) }),
    z.object({ kind: z.literal('done'), stopped: TextOrNull, atMs: z.number() }),
  ]),
  steps: z.array(
    StoredProcess.extend({
      motive: StoredMotive.nullish(),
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
      size: z.number(),
      taken: z.number(),
      dropped: z.number(),
      droppedRestarts: z.number(),
      isListDeleted: z.boolean(),
    })
    .optional(),
  shownAtMs: z.number().optional(),
});

const StoredLedger = z.object({
  cluster: z.string(),
  pause: z.object({ by: z.string(), atMs: z.number() }).nullable(),
  halt: z.object({ node: z.string() }).nullable(),
  hold: z.object({ blockers: StoredBlockers, sinceMs: z.number() }).optional(),
  isLossUntold: z.boolean().optional(),
  requests: z.array(StoredRequest),
  rollouts: z.array(StoredRollout),
  guardedRequests: z.array(StoredRequest).optional(),
  guardedRollouts: z.array(StoredRollout).optional(),
  grants: z.array(StoredGrant).optional(),
  launches: z.array(z.object({ id: z.string(), node: z.string(), atMs: z.number() })),
  launchCount: z.number(),
  outbox: z.array(StoredEntry),
  sequence: z.number(),
});
type StoredLedger = z.infer<typeof StoredLedger>;

/**
 * Release c082136 takes everything in `requests` and `rollouts` for restarts of kubelets, and runs
 * them by its own rules. What it would get wrong is stored in fields that it neither reads nor drops.
 */
function writeLedger({ halt, requests, rollouts, ...ledger }: LedgerState): Written<StoredLedger> {
  const guardedRollouts = rollouts.filter((r) => r.backlog ?? subjectOf(r).component === 'runtime');
  const guardedRequests = requests.filter(
    ({ component, grant, state, rolloutId }) =>
      grant !== undefined ||
      component === 'runtime' ||
      (state.kind === 'queued' && state.wait?.kind === 'alerts') ||
      guardedRollouts.some(({ id }) => id === rolloutId),
  );
  return {
    ...ledger,
    halt: halt && { node: halt.node ?? LOST_LEDGER },
    requests: requests.filter((request) => !guardedRequests.includes(request)).map(writeRequest),
    rollouts: rollouts.filter((rollout) => !guardedRollouts.includes(rollout)),
    ...(guardedRequests.length > 0 && { guardedRequests: guardedRequests.map(writeRequest) }),
    ...(guardedRollouts.length > 0 && { guardedRollouts }),
  };
}

export const LEDGER: RecordKind<LedgerState, StoredLedger> = {
  name: 'restarts',
  ...FIRST_VERSION,
  schema: StoredLedger,
  read: ({ halt, requests, rollouts, guardedRequests = [], guardedRollouts = [], ...ledger }) => ({
    ...ledger,
    rollouts: [...rollouts, ...guardedRollouts],
    halt: halt && { node: halt.node === LOST_LEDGER ? null : halt.node },
    requests: [...requests, ...guardedRequests].map(readRequest),
  }),
  write: writeLedger,
  // It may have held a pause, or a restart under way. An empty one would forget both, so it halts.
  replacement: (_, cluster) => writeLedger({ ...emptyLedger(cluster), halt: { node: null } }),
};

const StoredBacklog = z.array(StoredProcess);

export const BACKLOG: RecordKind<readonly NodeProcess[], z.infer<typeof StoredBacklog>> = {
  name: 'rollout-backlog',
  ...FIRST_VERSION,
  schema: StoredBacklog,
  // It is deleted when its rollout ends. This is for one whose rollout was never saved, or was lost.
  ttlMs: 90 * DAY_MS,
  ...UNCHANGED,
};
