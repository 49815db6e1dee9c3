import { z } from 'zod';
import { DAY_MS } from '../../../core/node/units.ts';
import { deliveryKind } from '../../../platform/slack/delivery.ts';
import {
  StoredSeverity,
  StoredVerdict,
  TextOrNull,
  UNCHANGED,
} from '../../../platform/store/common-schemas.ts';
import { type RecordKind, wholeItems, type Written } from '../../../platform/store/kind.ts';
import { readTitled, writeTitled } from '../../nodes/index.ts';
import type { SentDigest } from '../rules/digest.ts';
import type { DigestRun, Scheduled } from '../rules/subscription.ts';

const StoredSubscription = z.object({
  id: z.string(),
  source: z.enum(['settings', 'command']),
  channel: z.string(),
  schedule: z.object({ cron: z.string(), timezone: z.string(), phrase: z.string() }),
  cluster: TextOrNull,
  selector: TextOrNull,
  changesOnly: z.boolean(),
  dueAtMs: z.number(),
  sinceMs: z.number().optional(),
  resetAtMs: z.number().optional(),
  failure: z
    .object({
      dueAtMs: z.number(),
      atMs: z.number(),
      cause: z.string(),
      next: z.string(),
      tries: z.number(),
      refusals: z.number(),
    })
    .optional(),
});

export const SUBSCRIPTIONS: RecordKind<readonly Scheduled[], z.infer<typeof StoredSubscription>[]> =
  {
    name: 'digests',
    schema: z.array(StoredSubscription),
    ...UNCHANGED,
    replacement: wholeItems(StoredSubscription),
  };

const StoredDigest = z.object({
  atMs: z.number(),
  unwell: z.record(
    z.string(),
    z.object({
      verdict: StoredVerdict,
      severity: StoredSeverity,
      isSilent: z.literal(true).optional(),
      besides: z.string().optional(),
      otherLeak: StoredSeverity.optional(),
    }),
  ),
  unreachable: z.array(z.string()),
  upgrades: z.array(
    z.object({
      cluster: z.string(),
      title: z.string(),
      versions: z.array(
        z.object({
          version: TextOrNull,
          verified: z.number(),
          tooEarly: z.number(),
          leaking: z.number(),
        }),
      ),
    }),
  ),
});
type StoredDigest = z.infer<typeof StoredDigest>;

const StoredRun = z.object({
  dueAtMs: z.number(),
  told: StoredDigest,
  before: StoredDigest.nullable(),
});

export function digestRunKind(): RecordKind<DigestRun, z.infer<typeof StoredRun>> {
  const read = (digest: StoredDigest): SentDigest => ({
    ...digest,
    upgrades: digest.upgrades.map(readTitled),
  });
  const write = (digest: SentDigest): Written<StoredDigest> => ({
    ...digest,
    upgrades: digest.upgrades.map((upgrade) => writeTitled(upgrade)),
  });
  return {
    name: 'digest-told',
    schema: StoredRun,
    // Long enough for a yearly digest.
    ttlMs: 400 * DAY_MS,
    read: ({ dueAtMs, told, before }) => ({
      dueAtMs,
      sent: read(told),
      before: before && read(before),
    }),
    write: ({ dueAtMs, sent, before }) => ({
      dueAtMs,
      told: write(sent),
      before: before && write(before),
    }),
  };
}

export const DIGEST_POST = deliveryKind<number, number>('digest-post', {
  schema: z.number(),
  ...UNCHANGED,
});
