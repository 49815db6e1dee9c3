import * as z from 'zod';
import { PeersSchema } from '../../../core/diagnosis/peers.ts';
import { TransitionSchema } from '../../../core/node/case.ts';
import { PlacedIncidentSchema } from '../../../core/node/pod-fate.ts';
import { ClusterEntrySchema } from '../../../core/node/timeline.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { listKind, recordKind } from '../../../platform/store/kind.ts';
import type { TablesOf } from '../../../platform/store/record-table.ts';
import { EPISODES_KEPT_MS } from '../rules/episodes.ts';
import { NODE_HISTORY, ROSTER_SHARD } from './node.ts';
import { KeptProfileSchema, PROFILES_KEPT_MS, profilesKind } from './profiles.ts';

export const DEPARTED_KEPT_MS = 7 * DAY_MS;

export const NODE_RECORDS = {
  histories: NODE_HISTORY,
  rosterShards: ROSTER_SHARD,
  peers: recordKind('peers', PeersSchema, { ttlMs: DAY_MS }),
  /** For each DaemonSet of a cluster, a sample of its pods. */
  siblings: recordKind('siblings', z.record(z.string(), PeersSchema), { ttlMs: DAY_MS }),
  /** The nodes that have left a cluster and whose histories are kept, oldest first. */
  departed: listKind('departed', z.string(), DEPARTED_KEPT_MS),
  /** Likewise those with episodes. They are counted apart, so that churn cannot crowd them out. */
  departedUnwell: listKind('departed-unwell', z.string(), EPISODES_KEPT_MS),
  /** What `leakProfiles` holds, oldest first. */
  leakProfileIndex: listKind('leak-profile-index', KeptProfileSchema, PROFILES_KEPT_MS),
  leakProfiles: profilesKind('leak-profiles'),
  /** The course of each node's cases, oldest first. */
  transitions: listKind('milestones', TransitionSchema, 90 * DAY_MS),
  /** Each cluster's alerts and snoozes, oldest first. */
  clusterTimelines: listKind('cluster-timeline', ClusterEntrySchema, 90 * DAY_MS),
  /** Each cluster's latest evictions and OOM kills. They outlast their pods. */
  podIncidents: listKind('pod-incidents', PlacedIncidentSchema, EPISODES_KEPT_MS),
};

export type NodeTables = TablesOf<typeof NODE_RECORDS>;
