import * as z from 'zod';
import { DAY_MS } from '../../../core/node/units.ts';
import {
  StoredSeverity,
  StoredVerdict,
  TextOrNull,
} from '../../../platform/store/common-schemas.ts';
import { listKind, recordKind, type Written } from '../../../platform/store/kind.ts';
import type { TablesOf } from '../../../platform/store/record-table.ts';

const StoredSubscription = z.object({
  id: z.string(),
  source: z.enum(['settings', 'command']),
  channel: z.string(),
  schedule: z.object({ cron: z.string(), timezone: z.string(), phrase: z.string() }),
  cluster: TextOrNull,
  selector: TextOrNull,
  changesOnly: z.boolean(),
  dueAtMs: z.number(),
  /** Where its restarts start while it has no digest of its own to go by. */
  sinceMs: z.number().optional(),
  /** When `dueAtMs` was last brought back after a jump of the clock. */
  resetAtMs: z.number().optional(),
  /** Why the digest of `dueAtMs` has not arrived. If that time is an earlier one, it was given up. */
  failure: z
    .object({ dueAtMs: z.number(), cause: z.string(), next: z.string(), tries: z.number() })
    .optional(),
});

/** A subscription, and when its next digest is due. */
export type Scheduled = Written<z.infer<typeof StoredSubscription>>;

/** As much of a node's report as tells whether it has changed. */
const StoredUnwell = z.object({
  /** The kubelet, and then the others that are not well. */
  components: z.array(
    z.object({ key: z.string(), verdict: StoredVerdict, severity: StoredSeverity }),
  ),
  problems: z.array(z.string()),
  /** Its leak was last seen before it stopped answering. */
  isSilent: z.boolean(),
});
export type Unwell = Written<z.infer<typeof StoredUnwell>>;

const StoredDigest = z.object({
  atMs: z.number(),
  /** By `CLUSTER/NODE`. */
  unwell: z.record(z.string(), StoredUnwell),
  unreachable: z.array(z.string()),
  upgrades: z.array(
    z.object({
      cluster: z.string(),
      versions: z.array(
        z.object({
          version: TextOrNull,
          verified: z.number(),
          tooEarly: z.number(),
          cannotTell: z.number(),
          leaking: z.number(),
        }),
      ),
    }),
  ),
});

/** What a digest said, as far as the next one needs to know. */
export type SentDigest = Written<z.infer<typeof StoredDigest>>;

/** `pending` becomes `sent` once it is posted, so every try compares with what the channel saw. */
const StoredRuns = z.object({ sent: StoredDigest.nullable(), pending: StoredDigest.nullable() });

export const DIGEST_RECORDS = {
  subscriptions: listKind<Scheduled>('digests', StoredSubscription),
  // Kept long enough for a yearly digest.
  digestRuns: recordKind<Written<z.infer<typeof StoredRuns>>>('digest-told', StoredRuns, {
    ttlMs: 400 * DAY_MS,
  }),
};

export type DigestTables = TablesOf<typeof DIGEST_RECORDS>;
