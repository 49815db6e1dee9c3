import { z } from 'zod';
import type { AuditEntry, AuditEvent } from '../../../model/audit-entry.ts';
import { type LedgerState, emptyLedger } from '../../../restart/ledger.ts';
import { LOST_LEDGER } from '../../../restart/pause.ts';
import { FIRST_VERSION, TextOrNull, UNCHANGED } from './common.ts';
import type { RecordKind, Written } from './kind.ts';
import {
  StoredApprovable,
  StoredKubelet,
  StoredMotive,
  StoredOutcome,
  StoredRequest,
  readRequest,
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
    StoredKubelet.extend({
      motive: StoredMotive.nullish(),
      requestId: TextOrNull,
      outcome: StoredOutcome.nullable(),
    }),
  ),
  stoppedBy: TextOrNull,
});

const StoredLedger = z.object({
  cluster: z.string(),
  pause: z.object({ by: z.string(), atMs: z.number() }).nullable(),
  halt: z.object({ node: z.string() }).nullable(),
  isLossUntold: z.boolean().optional(),
  requests: z.array(StoredRequest),
  rollouts: z.array(StoredRollout),
  launches: z.array(z.object({ id: z.string(), node: z.string(), atMs: z.number() })),
  launchCount: z.number(),
  outbox: z.array(StoredEntry),
  sequence: z.number(),
});
type StoredLedger = z.infer<typeof StoredLedger>;

function writeLedger({ halt, requests, ...ledger }: LedgerState): Written<StoredLedger> {
  return {
    ...ledger,
    halt: halt && { node: halt.node ?? LOST_LEDGER },
    requests: requests.map(writeRequest),
  };
}

export const LEDGER: RecordKind<LedgerState, StoredLedger> = {
  name: 'restarts',
  ...FIRST_VERSION,
  schema: StoredLedger,
  read: ({ halt, requests, ...ledger }) => ({
    ...ledger,
    halt: halt && { node: halt.node === LOST_LEDGER ? null : halt.node },
    requests: requests.map(readRequest),
  }),
  write: writeLedger,
  // It may have held a pause, or a restart under way. An empty one would forget both, so it halts.
  replacement: (_, cluster) => writeLedger({ ...emptyLedger(cluster), halt: { node: null } }),
};
