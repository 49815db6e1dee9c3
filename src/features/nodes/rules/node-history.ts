import type { Baseline } from '../../../core/diagnosis/baseline.ts';
import { addReading, downsample } from '../../../core/diagnosis/history.ts';
import { addAccount } from '../../../core/diagnosis/node/accounts.ts';
import type { Account } from '../../../core/node/account.ts';
import type { Case } from '../../../core/node/case.ts';
import { toAccount } from '../../../core/node/divide-memory.ts';
import type { PodIncident } from '../../../core/node/pod-incidents.ts';
import type { Observation, Reading } from '../../../core/node/reading.ts';
import { type NodeReport, withoutReasons } from '../../../core/node/report.ts';
import type { Snapshot } from '../../../core/node/snapshot.ts';
import { isFromTheFuture } from '../../../core/time/clock-jump.ts';
import type { Headroom } from './headroom.ts';
import type { TrackedNode } from './tracked-node.ts';

/** The bulky part of what is known of a target, read and written only when it is judged. */
export interface NodeHistory {
  readonly uid: string;
  /** Counts the reports on the node. */
  readonly revision: number;
  /** Oldest first, across restarts. */
  readonly readings: readonly Observation[];
  /** Where the node's memory went, oldest first. */
  readonly accounts: readonly Account[];
  /** As the kubelet's list of pods last showed them, latest first. */
  readonly incidents: readonly PodIncident[];
  readonly baseline: Baseline | null;
  readonly headroom: Headroom | null;
  readonly last: LastReport | null;
  readonly leftAtMs: number | null;
}

/** The last report on a node that answered. The roster holds a brief of it. */
export interface LastReport {
  readonly report: NodeReport;
  readonly cases: readonly Case[];
  readonly atMs: number;
  readonly processStartMs: number | null;
}

/** A new machine under an old name starts with an empty one. */
export function historyFor(uid: string, stored: NodeHistory | null): NodeHistory {
  if (stored?.uid === uid) return { ...stored, leftAtMs: null };
  const revision = stored?.revision ?? 0;
  return {
    uid,
    revision,
    readings: [],
    accounts: [],
    incidents: [],
    baseline: null,
    headroom: null,
    last: null,
    leftAtMs: null,
  };
}

const MAX_INCIDENTS = 20;

/** Adds what a snapshot says of the node as a whole. */
export function withSurvey(history: NodeHistory, snapshot: Snapshot): NodeHistory {
  const account = toAccount(snapshot);
  return {
    ...history,
    accounts: account ? addAccount(history.accounts, account) : history.accounts,
    incidents: snapshot.incidents?.slice(0, MAX_INCIDENTS) ?? history.incidents,
  };
}

/** After a crash in mid-sweep, some pending readings are in the history already. */
export function withPending(
  readings: readonly Observation[],
  pending: readonly Reading[],
): readonly Observation[] {
  const newestMs = pending.at(-1)?.atMs ?? 0;
  const endMs =
    readings.findLast(({ atMs }) => !isFromTheFuture(atMs, newestMs))?.atMs ?? -Infinity;
  return pending
    .filter(({ atMs }) => atMs > endMs)
    .reduce((soFar, reading) => addReading(soFar, reading), readings);
}

/** The bot's own readings win where both have some: Prometheus often drops the `go_*` series. */
export function withSourceHistory(
  own: readonly Observation[],
  source: readonly Reading[],
): readonly Observation[] {
  const [firstMs = Infinity, lastMs = Infinity] = [own[0]?.atMs, own.at(-1)?.atMs];
  const outside = source.filter(({ atMs }) => atMs < firstMs || atMs > lastMs);
  return outside.length === 0 ? own : downsample([...outside, ...own]);
}

/** A node as lists show it, with the reasons that its history has kept for that. */
export function latestReport(
  { brief, revision }: TrackedNode,
  history: NodeHistory | null,
): NodeReport {
  const report = history?.last?.report;
  // A sweep writes each history at once, and the roster at its end.
  if (report && history.revision > revision) return report;
  if (report?.observedAt !== brief.observedAt) return withoutReasons(brief);
  return { ...report, status: brief.status, problems: brief.problems };
}
