import { z } from 'zod';
import type { Transition } from '../../../core/node/case.ts';
import type { PlacedIncident } from '../../../core/node/pod-fate.ts';
import { type ClusterEntry, TIMELINE_EVENTS } from '../../../core/node/timeline.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import {
  NumberOrNull,
  StoredSeverity,
  TextOrNull,
} from '../../../platform/store/common-schemas.ts';
import { listKind } from '../../../platform/store/kind.ts';
import { StoredCase, StoredComponent, StoredSymptom } from './report.ts';

export const TRANSITIONS = listKind<Transition>(
  'milestones',
  z.object({
    atMs: z.number(),
    event: z.enum(['suspected', 'likely', 'proven', 'worsened', 'ended', 'freed', 'fixed']),
    component: StoredComponent,
    version: TextOrNull,
    severity: StoredSeverity,
    causes: z.array(z.string()),
    symptom: StoredSymptom.nullable(),
    fixedBy: StoredCase.shape.fixedBy,
  }),
  90 * DAY_MS,
);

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
