import type { Siblings } from '../../core/diagnosis/node/siblings.ts';
import type { Peers } from '../../core/diagnosis/peers.ts';
import type { PostedEpisode } from '../../features/incidents/rules/alert-rules.ts';
import type { NodeHistory } from '../../features/nodes/rules/node-history.ts';
import type { PressureLog } from '../../features/incidents/rules/pressure-rules.ts';
import type { Snooze } from '../../features/incidents/rules/snoozes.ts';
import type { DigestRun, Scheduled } from '../../features/digests/rules/subscription.ts';
import type { SweepSummary } from '../../features/sweep/rules/sweep-summary.ts';
import type { TrackedNode } from '../../features/nodes/rules/tracked-node.ts';
import type { Answer, Inbox } from '../../features/incidents/rules/webhook-inbox.ts';
import type { AuditEntry } from './audit-entry.ts';
import type { NodeProcess } from '../../core/node/node-process.ts';
import type { NodeAddress } from '../../core/node/node.ts';
import type { PlacedIncident } from '../../core/node/pod-fate.ts';
import type { Attempt } from '../../core/node/problem.ts';
import type { Reading } from '../../core/node/reading.ts';
import type { Draft } from '../../features/restarts/rules/restart-offer.ts';
import type { ThreadSubject } from '../slack/thread-subject.ts';
import type { ClusterEntry, Milestone } from '../../core/node/timeline.ts';
import { DAY_MS } from '../../core/node/units.ts';
import type { LedgerState } from '../../features/restarts/rules/ledger.ts';

/** The stored values of one kind. A call that cannot reach the store throws `store-unavailable`. */
export interface Table<T> {
  get(id: string): Promise<T | null>;
  /** `ttlMs` replaces the kind's own lifetime. */
  set(id: string, value: T, ttlMs?: number): Promise<void>;
  delete(id: string): Promise<void>;
  /**
   * Changes a value atomically. `change` runs again whenever someone else wrote first, so it must
   * have no effects of its own. A `value` of null deletes it.
   */
  update<R>(id: string, change: (current: T | null) => Change<T, R>): Promise<R>;
}

export interface Change<T, R> {
  readonly value: T | null;
  readonly result: R;
}

/** What is known of nodes. */
export interface NodeTables {
  readonly histories: Table<NodeHistory>;
  readonly rosterShards: Table<readonly TrackedNode[]>;
  readonly peers: Table<Peers | null>;
  readonly siblings: Table<Siblings>;
  readonly sweeps: Table<SweepSummary>;
  /** The nodes that have left a cluster and whose histories are kept, oldest first. */
  readonly departed: Table<readonly string[]>;
}

/** Everything that the bot stores, apart from the audit trail. */
export interface Tables extends NodeTables {
  /** By cluster: the shards of its sweep that nobody has read yet. */
  readonly openShards: Table<OpenShards>;
  readonly shards: Table<Shard>;
  /** Written only to learn whether writes work. The value is the time. */
  readonly writeProbes: Table<number>;
  /** What `leakProfiles` holds, oldest first. */
  readonly leakProfileIndex: Table<readonly KeptProfile[]>;
  readonly leakProfiles: Table<SavedProfile>;
  readonly restartProfiles: Table<SavedProfile>;
  readonly episodes: Table<readonly PostedEpisode[]>;
  readonly alertPosts: Table<Delivery<PostedEpisode>>;
  readonly pressureLogs: Table<PressureLog>;
  readonly pressurePosts: Table<Delivery<PressureLog>>;
  readonly snoozes: Table<readonly Snooze[]>;
  readonly subscriptions: Table<readonly Scheduled[]>;
  readonly digestRuns: Table<DigestRun>;
  /** The result is when it was posted. */
  readonly digestPosts: Table<Delivery<number>>;
  readonly ledgers: Table<LedgerState>;
  /** By the rollout's id. */
  readonly backlogs: Table<readonly NodeProcess[]>;
  readonly drafts: Table<Draft>;
  /** The id of each node's newest draft. */
  readonly latestDrafts: Table<string>;
  /** Which of a cluster's `restartProfiles` exist, oldest first. */
  readonly restartProfileKeys: Table<readonly string[]>;
  readonly buttonPosts: Table<readonly ButtonPost[]>;
  /** What each of the `buttonPosts` shows, in the chat's own format. */
  readonly postContents: Table<string>;
  /** The messages, clicks and calls to approvers that some replica has taken up, and when. */
  readonly heard: Table<number>;
  readonly threads: Table<ThreadSubject>;
  /** The course of each node's leaks, oldest first. */
  readonly milestones: Table<readonly Milestone[]>;
  /** Each cluster's alerts and snoozes, oldest first. */
  readonly clusterTimelines: Table<readonly ClusterEntry[]>;
  /** Each cluster's latest evictions and OOM kills. They outlast their pods. */
  readonly podIncidents: Table<readonly PlacedIncident[]>;
  readonly webhookInbox: Table<Inbox>;
  /** The result is the post's thread. */
  readonly webhookPosts: Table<Delivery<Answer>>;
}

export interface OpenShards {
  readonly sweepId: string;
  readonly indexes: readonly number[];
}

/** Some nodes of one sweep, and once they are read, what each answered. */
export interface Shard {
  readonly nodes: readonly NodeAddress[];
  readonly reads: readonly (Attempt<Reading> | null)[] | null;
}

/** A message whose restart buttons can still be pressed. */
export interface ButtonPost {
  readonly channel: string;
  readonly ts: string;
  /** What the buttons carry. */
  readonly values: readonly string[];
}

export const DEPARTED_KEPT_MS = 7 * DAY_MS;

export interface KeptProfile {
  readonly cluster: string;
  readonly node: string;
  readonly cause: string;
  readonly bytes: number;
}

export const PROFILES_KEPT_MS = 7 * DAY_MS;

export interface SavedProfile {
  readonly atMs: number;
  readonly heap: Uint8Array | null;
  readonly goroutine: Uint8Array | null;
}

/** How far the posting of one message has got. */
export type Delivery<T> =
  | { readonly status: 'claimed'; readonly by: string; readonly noticedAtMs: number | null }
  | { readonly status: 'failed'; readonly retryAtMs: number; readonly mayRepeat: boolean }
  | { readonly status: 'posted'; readonly result: T };

/** The append-only trail of what was asked, approved and done. */
export interface AuditLog {
  /** Safe to repeat. */
  append(entry: AuditEntry): Promise<void>;
  /** Oldest first. `node` needs `cluster`. */
  read(query?: AuditQuery): Promise<AuditEntry[]>;
}

export interface AuditQuery {
  readonly cluster?: string;
  readonly node?: string;
  readonly sinceMs?: number;
  /** Only this many of the newest entries. */
  readonly last?: number;
}

/**
 * Runs `work` unless another replica holds the lease of that name, and says whether it did. The
 * work's signal fires when the lease is lost, or when `signal` does.
 */
export type WithLease = (
  name: string,
  work: (signal: AbortSignal) => Promise<void>,
  options: { readonly ttlMs: number; readonly signal?: AbortSignal },
) => Promise<boolean>;
