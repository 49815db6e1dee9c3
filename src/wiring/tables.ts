import type { Log } from '../platform/system/log-port.ts';
import type { Table, Tables } from '../platform/store/table.ts';
import type { Wording } from '../features/nodes/wording.ts';
import { RecordTable } from '../platform/store/record-table.ts';
import {
  alertPostKind,
  episodesKind,
  PRESSURE_LOG,
  PRESSURE_POST,
  SNOOZES,
} from '../features/incidents/records/alerts.ts';
import { DEPARTED, LEAK_PROFILE_INDEX, WRITE_PROBE } from '../features/nodes/records/bookkeeping.ts';
import { HEARD, THREAD } from '../platform/slack/chat-records.ts';
import { DIGEST_POST, digestRunKind, SUBSCRIPTIONS } from '../features/digests/records/digests.ts';
import { historyKind } from '../features/nodes/records/history.ts';
import type { RecordKind } from '../platform/store/kind.ts';
import { BACKLOG, LEDGER } from '../features/restarts/records/ledger.ts';
import { profilesKind } from '../features/nodes/records/profiles.ts';
import { DRAFT, LATEST_DRAFT } from '../features/restarts/records/request.ts';
import { BUTTON_POSTS, POST_CONTENT, RESTART_PROFILE_KEYS } from '../features/restarts/records/restart-extras.ts';
import { rosterKind } from '../features/nodes/records/roster.ts';
import { OPEN_SHARDS, SHARD } from '../features/sweep/records/shards.ts';
import { PEERS, SIBLINGS, sweepKind } from '../features/sweep/records/sweep.ts';
import { CLUSTER_TIMELINE, MILESTONES, POD_INCIDENTS } from '../features/nodes/records/timeline.ts';
import { WEBHOOK_INBOX, WEBHOOK_POST } from '../features/incidents/records/webhooks.ts';
import type { Store } from '../platform/store/store.ts';

export type Kinds = {
  readonly [Name in keyof Tables]: Tables[Name] extends Table<infer T> ? RecordKind<T> : never;
};

/** Every kind of record, by the table that holds it. */
export function recordKinds(wording: Wording): Kinds {
  return {
    histories: historyKind(wording),
    rosterShards: rosterKind(wording),
    peers: PEERS,
    siblings: SIBLINGS,
    sweeps: sweepKind(wording),
    departed: DEPARTED,
    openShards: OPEN_SHARDS,
    shards: SHARD,
    writeProbes: WRITE_PROBE,
    leakProfileIndex: LEAK_PROFILE_INDEX,
    leakProfiles: profilesKind('leak-profiles'),
    restartProfiles: profilesKind('restart-profiles'),
    episodes: episodesKind(wording),
    alertPosts: alertPostKind(wording),
    pressureLogs: PRESSURE_LOG,
    pressurePosts: PRESSURE_POST,
    snoozes: SNOOZES,
    subscriptions: SUBSCRIPTIONS,
    digestRuns: digestRunKind(wording),
    digestPosts: DIGEST_POST,
    ledgers: LEDGER,
    backlogs: BACKLOG,
    drafts: DRAFT,
    latestDrafts: LATEST_DRAFT,
    restartProfileKeys: RESTART_PROFILE_KEYS,
    buttonPosts: BUTTON_POSTS,
    postContents: POST_CONTENT,
    heard: HEARD,
    threads: THREAD,
    milestones: MILESTONES,
    clusterTimelines: CLUSTER_TIMELINE,
    podIncidents: POD_INCIDENTS,
    webhookInbox: WEBHOOK_INBOX,
    webhookPosts: WEBHOOK_POST,
  };
}

export function openTables(store: Store, wording: Wording, log: Log): Tables {
  const tables = Object.entries<RecordKind<unknown>>(recordKinds(wording)).map(([name, kind]) => [
    name,
    new RecordTable(store, kind, log),
  ]);
  return Object.fromEntries(tables) as Tables;
}
