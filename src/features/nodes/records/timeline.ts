import { z } from 'zod';
import { TransitionSchema } from '../../../core/node/case.ts';
import type { PlacedIncident } from '../../../core/node/pod-fate.ts';
import { type ClusterEntry, TIMELINE_EVENTS } from '../../../core/node/timeline.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { NumberOrNull, TextOrNull, UNCHANGED } from '../../../platform/store/common-schemas.ts';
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

export const TRANSITIONS = listKind('milestones', TransitionSchema, 90 * DAY_MS);

export const CLUSTER_TIMELINE = listKind<ClusterEntry>(
  'cluster-timeline',
  z.object({
    atMs: z.number(),
    event: z.enum(TIMELINE_EVENTS),
    by: TextOrNull,
    text: z.string(),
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
