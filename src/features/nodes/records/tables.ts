import type { TablesOf } from '../../../platform/store/record-table.ts';
import { DEPARTED, LEAK_PROFILE_INDEX } from './bookkeeping.ts';
import { NODE_HISTORY } from './history.ts';
import { PEERS, SIBLINGS } from './peers.ts';
import { profilesKind } from './profiles.ts';
import { ROSTER_SHARD } from './roster.ts';
import { CLUSTER_TIMELINE, POD_INCIDENTS, TRANSITIONS } from './timeline.ts';

export const NODE_RECORDS = {
  histories: NODE_HISTORY,
  rosterShards: ROSTER_SHARD,
  peers: PEERS,
  siblings: SIBLINGS,
  /** The nodes that have left a cluster and whose histories are kept, oldest first. */
  departed: DEPARTED,
  /** What `leakProfiles` holds, oldest first. */
  leakProfileIndex: LEAK_PROFILE_INDEX,
  leakProfiles: profilesKind('leak-profiles'),
  /** The course of each node's leaks, oldest first. */
  transitions: TRANSITIONS,
  /** Each cluster's alerts and snoozes, oldest first. */
  clusterTimelines: CLUSTER_TIMELINE,
  /** Each cluster's latest evictions and OOM kills. They outlast their pods. */
  podIncidents: POD_INCIDENTS,
};

export type NodeTables = TablesOf<typeof NODE_RECORDS>;
