import { z } from 'zod';
import { TransitionSchema } from '../../../core/node/case.ts';
import { PodIncidentSchema } from '../../../core/node/pod-incidents.ts';
import { ClusterEntrySchema } from '../../../core/node/timeline.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { TextOrNull } from '../../../platform/store/common-schemas.ts';
import { listKind } from '../../../platform/store/kind.ts';
import type { TablesOf } from '../../../platform/store/record-table.ts';
import { NODE_HISTORY } from './history.ts';
import { PEERS, SIBLINGS } from './peers.ts';
import { KeptProfileSchema, PROFILES_KEPT_MS, profilesKind } from './profiles.ts';
import { ROSTER_SHARD } from './roster.ts';

export const DEPARTED_KEPT_MS = 7 * DAY_MS;

export const NODE_RECORDS = {
  histories: NODE_HISTORY,
  rosterShards: ROSTER_SHARD,
  peers: PEERS,
  siblings: SIBLINGS,
  /** The nodes that have left a cluster and whose histories are kept, oldest first. */
  departed: listKind('departed', z.string(), DEPARTED_KEPT_MS),
  /** What `leakProfiles` holds, oldest first. */
  leakProfileIndex: listKind('leak-profile-index', KeptProfileSchema, PROFILES_KEPT_MS),
  leakProfiles: profilesKind('leak-profiles'),
  /** The course of each node's cases, oldest first. */
  transitions: listKind('milestones', TransitionSchema, 90 * DAY_MS),
  /** Each cluster's alerts and snoozes, oldest first. */
  clusterTimelines: listKind('cluster-timeline', ClusterEntrySchema, 90 * DAY_MS),
  /** Each cluster's latest evictions and OOM kills. They outlast their pods. */
  podIncidents: listKind(
    'pod-incidents',
    PodIncidentSchema.extend({ node: TextOrNull }),
    7 * DAY_MS,
  ),
};

export type NodeTables = TablesOf<typeof NODE_RECORDS>;
