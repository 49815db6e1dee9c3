import { z } from 'zod';
import type { NodeStatus } from '../../../core/node/node-status.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { summaryText } from '../../../core/words/summary.ts';
import {
  NumberOrNull,
  StoredSeverity,
  StoredVerdict,
  TextOrNull,
} from '../../../platform/store/common-schemas.ts';
import { type RecordKind, wholeItems, type Written } from '../../../platform/store/kind.ts';
import type { TrackedNode } from '../rules/tracked-node.ts';
import { pack, StoredReading, unpack } from './packed-reading.ts';
import { readProblems, StoredComponent, unlessEmpty } from './survey.ts';
import {
  readBackground,
  readLeak,
  readSummary,
  StoredBackground,
  StoredFix,
  StoredLeak,
  writeBackground,
  writeLeak,
} from './verdict.ts';

const StoredOwnStatus = StoredBackground.extend({
  node: z.string(),
  kubeletVersion: TextOrNull,
  verdict: StoredVerdict,
  severity: StoredSeverity,
  summary: TextOrNull,
  summaryFacts: z.unknown().optional(),
  leak: StoredLeak.nullable(),
  fix: StoredFix.nullable(),
  rssBytes: NumberOrNull,
  pods: NumberOrNull,
  growthBytesPerDay: NumberOrNull,
  evictionAtMs: NumberOrNull,
});

const StoredStatus = StoredOwnStatus.extend({
  problems: z.array(z.unknown()).optional(),
  others: z.array(StoredOwnStatus.extend({ component: StoredComponent })).optional(),
});
type StoredStatus = z.infer<typeof StoredStatus>;

const StoredVitals = z.object({ reading: StoredReading, pressure: z.boolean().nullable() });

const StoredTrail = z.object({
  leakId: z.string(),
  causes: z.array(z.string()),
  peak: StoredSeverity,
  restarted: z.boolean(),
  restartedAtMs: z.number().optional(),
  patienceMs: z.number(),
  healthySinceMs: NumberOrNull,
  fixedBy: z.enum(['proof', 'time']).nullable(),
  last: z
    .object({
      leak: StoredLeak,
      version: TextOrNull,
      rssBytes: z.number(),
      goroutines: NumberOrNull,
      uptimeMs: NumberOrNull,
      bytesPerDay: NumberOrNull,
      evictionRssBytes: NumberOrNull,
    })
    .optional(),
  restartFails: z.boolean().optional(),
});

const StoredNode = z.object({
  uid: z.string(),
  revision: z.number().optional(),
  standing: StoredStatus,
  contact: z.enum(['answered', 'silent', 'in-transit']),
  triedAtMs: z.number(),
  judged: StoredVitals.nullable(),
  pending: z.array(StoredReading),
  profiled: StoredVitals.nullable(),
  backfilled: z.boolean(),
  trail: StoredTrail.nullable(),
  surveyedAtMs: NumberOrNull.optional(),
  otherTrails: z
    .array(
      z.object({
        component: StoredComponent,
        trail: StoredTrail.omit({ last: true }),
        freedBelowBytes: z.number(),
      }),
    )
    .optional(),
});
type StoredNode = z.infer<typeof StoredNode>;

/** One of the shards that a cluster's nodes are spread over. */
export function rosterKind(): RecordKind<readonly TrackedNode[], StoredNode[]> {
  return {
    name: 'roster',
    schema: z.array(StoredNode),
    ttlMs: 30 * DAY_MS,
    read: (nodes) => nodes.map(readNode),
    write: (nodes) => nodes.map((node) => writeNode(node)),
    replacement: wholeItems(StoredNode),
  };
}

function readNode(node: StoredNode): TrackedNode {
  const { uid, revision = 0, contact, triedAtMs, judged, profiled, backfilled, trail } = node;
  return {
    uid,
    revision,
    status: readStatus(node.standing),
    contact,
    triedAtMs,
    judged: judged && { reading: unpack(judged.reading), pressure: judged.pressure },
    pending: node.pending.map(unpack),
    profiled: profiled && { reading: unpack(profiled.reading), pressure: profiled.pressure },
    backfilled,
    trail: trail && {
      ...trail,
      last: trail.last && { ...trail.last, leak: readLeak(trail.last.leak) },
    },
    surveyedAtMs: node.surveyedAtMs ?? null,
    otherTrails: node.otherTrails ?? [],
  };
}

function writeNode(node: TrackedNode): Written<StoredNode> {
  const { uid, revision, contact, triedAtMs, judged, profiled, backfilled, trail } = node;
  return {
    uid,
    revision,
    standing: writeStatus(node.status),
    contact,
    triedAtMs,
    judged: judged && { reading: pack(judged.reading), pressure: judged.pressure },
    pending: node.pending.map(pack),
    profiled: profiled && { reading: pack(profiled.reading), pressure: profiled.pressure },
    backfilled,
    trail: trail && {
      ...trail,
      last: trail.last && { ...trail.last, leak: writeLeak(trail.last.leak) },
    },
    surveyedAtMs: node.surveyedAtMs ?? undefined,
    otherTrails: unlessEmpty(node.otherTrails),
  };
}

function readStatus(status: StoredStatus): NodeStatus {
  const {
    kubeletVersion,
    summary,
    summaryFacts,
    leak,
    problems,
    others = [],
    earlierLeak: _,
    unfixedOthers: __,
    ...figures
  } = status;
  return {
    ...figures,
    ...readBackground(status),
    problems: readProblems(problems),
    others: others.map((other) => ({ ...readStatus(other), component: other.component })),
    version: kubeletVersion,
    summary: summary === null ? null : readSummary(summary, summaryFacts),
    leak: leak && readLeak(leak, summary),
  };
}

function writeStatus(status: NodeStatus): Written<StoredStatus> {
  const {
    version,
    summary,
    leak,
    problems,
    others,
    previousLeak: _,
    unfixed: __,
    ...figures
  } = status;
  return {
    ...figures,
    ...writeBackground(status),
    problems: unlessEmpty(problems),
    others: unlessEmpty(
      others.map((other) => ({ ...writeStatus(other), component: other.component })),
    ),
    kubeletVersion: version,
    summary: summary && summaryText(summary, status.verdict),
    summaryFacts: summary ?? undefined,
    leak: leak && writeLeak(leak),
  };
}
