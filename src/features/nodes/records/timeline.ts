import { z } from 'zod';
import type { PlacedIncident } from '../../../core/node/pod-fate.ts';
import type { ClusterEntry, Milestone } from '../../../core/node/timeline.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import {
  NumberOrNull,
  StoredSeverity,
  TextOrNull,
  UNCHANGED,
} from '../../../platform/store/common-schemas.ts';
import { type RecordKind, wholeItems } from '../../../platform/store/kind.ts';

function listKind<T>(name: string, item: z.ZodType<T>, ttlMs: number): RecordKind<readonly T[]> {
  const replacement = wholeItems(item);
  return {
    name,
    schema: z.array(item),
    ttlMs,
    ...UNCHANGED,
    replacement,
  } as RecordKind<readonly T[]>;
}

const ENTRY = { atMs: z.number(), event: z.string(), by: TextOrNull, text: z.string() };

export const MILESTONES = listKind<Milestone>(
  'milestones',
  z.object({
    ...ENTRY,
    component: z.string(),
    severity: StoredSeverity,
    causes: z.array(z.string()),
  }),
  90 * DAY_MS,
);

export const CLUSTER_TIMELINE = listKind<ClusterEntry>(
  'cluster-timeline',
  z.object({
    ...ENTRY,
    about: z.object({ kind: z.enum(['cluster', 'cause', 'node']), name: z.string() }),
  }),
  90 * DAY_MS,
);

export const POD_INCIDENTS = listKind<PlacedIncident>(
  'pod-incidents',
  z.object({
    kind: z.enum(['oom-killed', 'evicted']),
    pod: z.string(),
    node: TextOrNull,
    atMs: NumberOrNull,
    limitBytes: NumberOrNull,
    restarts: z.number(),
  }),
  7 * DAY_MS,
);
