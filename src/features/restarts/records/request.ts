import { z } from 'zod';
import { DAY_MS } from '../../../core/node/units.ts';
import {
  NumberOrNull,
  StoredProblem,
  TextOrNull,
  UNCHANGED,
} from '../../../platform/store/common-schemas.ts';
import type { RecordKind } from '../../../platform/store/kind.ts';
import type { Draft } from '../rules/restart-offer.ts';

export const StoredOutcome = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('restarted'),
    rssBeforeBytes: NumberOrNull,
    rssAfterBytes: NumberOrNull,
    backInMs: z.number(),
    pods: z.number(),
    unreadyPods: z.array(z.string()),
    departedPods: z.array(z.string()),
  }),
  z.object({ kind: z.enum(['declined', 'cancelled']), by: z.string() }),
  z.object({ kind: z.enum(['expired', 'superseded', 'node-gone']) }),
  z.object({ kind: z.literal('refused'), problem: StoredProblem }),
  z.object({ kind: z.enum(['never-ran', 'failed']), reason: z.string() }),
]);

export const StoredProcess = z.object({
  node: z.string(),
  component: z.enum(['kubelet', 'runtime']).optional(),
  uid: z.string(),
  processStartMs: z.number(),
});

export const StoredApprovable = z.object({
  id: z.string(),
  approvals: z.array(z.object({ by: z.string(), name: z.string().optional(), atMs: z.number() })),
  expiresAtMs: z.number(),
  places: z.array(
    z.object({
      channel: z.string(),
      ts: TextOrNull,
      responseUrl: TextOrNull,
      responseUses: z.number().optional(),
      userId: TextOrNull,
      isSummary: z.boolean().optional(),
    }),
  ),
  revision: z.number(),
  shownRevision: z.number(),
  withdrawn: StoredProblem.optional(),
});

export const StoredWarnings = z.array(z.object({ text: z.string(), names: z.array(z.string()) }));

export const StoredBlockers = z.union([
  z.object({ firing: z.array(z.string()) }),
  z.object({ unasked: z.string() }),
]);

const StoredWait = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('paused'), by: z.string() }),
  z.object({ kind: z.literal('window'), opensAtMs: z.number() }),
  z.object({ kind: z.literal('slot'), behind: z.string() }),
  z.object({ kind: z.literal('alerts'), blockers: StoredBlockers }),
]);

const Watched = z.object({ podProblem: TextOrNull, troubleSinceMs: NumberOrNull });

const StoredState = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['pending', 'launching']) }),
  z.object({ kind: z.literal('queued'), wait: StoredWait.nullable() }),
  Watched.extend({ kind: z.literal('launched') }),
  Watched.extend({ kind: z.literal('verifying'), newStartMs: z.number(), seenAtMs: z.number() }),
  z.object({
    kind: z.literal('done'),
    outcome: StoredOutcome,
    atMs: z.number(),
    podRemoved: z.boolean(),
  }),
]);

export const StoredMotive = z.object({
  finding: z.string(),
  kubeletVersion: TextOrNull,
  upgradeTo: TextOrNull,
  leak: z.object({ title: z.string(), cure: TextOrNull, cause: z.string().optional() }).optional(),
});

export const StoredRequest = StoredApprovable.extend({
  ...StoredProcess.shape,
  state: StoredState,
  requestedBy: TextOrNull,
  motive: StoredMotive.nullable(),
  emergency: z.object({ by: z.string(), reason: z.string() }).nullable(),
  doomed: z.array(z.object({ name: z.string(), reason: z.string() })),
  warnings: StoredWarnings,
  rolloutId: TextOrNull,
  grant: z.object({ id: z.string(), isCounted: z.boolean() }).optional(),
  hasSavedProfile: z.boolean(),
  retry: z.object({ sinceMs: z.number(), nextAtMs: z.number(), reason: z.string() }).optional(),
  wasApproved: z.boolean().optional(),
  alarm: z.enum(['due', 'sent']).optional(),
  launch: z
    .object({
      atMs: z.number(),
      deadlineMs: z.number(),
      namespace: z.string(),
      rssBytes: NumberOrNull,
      readyPods: z.array(
        z.object({
          uid: z.string(),
          name: z.string(),
          owner: z.object({ kind: z.string(), name: z.string() }).optional(),
        }),
      ),
    })
    .nullable(),
});

const StoredDraft = z.object({ request: StoredRequest, requestId: TextOrNull });

/** Longer than the longest `RESTART_REQUEST_TTL`, by which a draft's button expires. */
export const DRAFTS_KEPT_MS = 25 * DAY_MS;

export const DRAFT: RecordKind<Draft, z.infer<typeof StoredDraft>> = {
  name: 'draft',
  schema: StoredDraft,
  ttlMs: DRAFTS_KEPT_MS,
  ...UNCHANGED,
};

export const LATEST_DRAFT: RecordKind<string, string> = {
  name: 'latest-draft',
  schema: z.string(),
  ttlMs: DRAFTS_KEPT_MS,
  ...UNCHANGED,
};
