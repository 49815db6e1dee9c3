import type { Log } from '../../services/ports/log.ts';
import type { Table, Tables } from '../../services/ports/tables.ts';
import type { Wording } from '../../services/ports/wording.ts';
import { RecordTable } from './record-table.ts';
import {
  alertPostKind,
  episodesKind,
  PRESSURE_LOG,
  PRESSURE_POST,
  SNOOZES,
} from './records/alerts.ts';
import { DEPARTED, LEAK_PROFILE_INDEX, WRITE_PROBE } from './records/bookkeeping.ts';
import { HEARD, THREAD } from './records/chat.ts';
import { DIGEST_POST, digestRunKind, SUBSCRIPTIONS } from './records/digests.ts';
import { historyKind } from './records/history.ts';
import type { RecordKind } from './records/kind.ts';
import { BACKLOG, LEDGER } from './records/ledger.ts';
import { profilesKind } from './records/profiles.ts';
import { DRAFT, LATEST_DRAFT } from './records/request.ts';
import { BUTTON_POSTS, POST_CONTENT, RESTART_PROFILE_KEYS } from './records/restart-extras.ts';
import { rosterKind } from './records/roster.ts';
import { OPEN_SHARDS, SHARD } from './records/shards.ts';
import { PEERS, SIBLINGS, sweepKind } from './records/sweep.ts';
import { CLUSTER_TIMELINE, MILESTONES, POD_INCIDENTS } from './records/timeline.ts';
import { WEBHOOK_INBOX, WEBHOOK_POST } from './records/webhooks.ts';
import type { Store } from './store.ts';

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
