import * as z from 'zod';
import { type Baseline, BaselineSchema, toBaseline } from '../../../core/diagnosis/baseline.ts';
import type { ComponentSpec } from '../../../core/diagnosis/components/spec.ts';
import { addReading, downsample } from '../../../core/diagnosis/history.ts';
import { addAccount } from '../../../core/diagnosis/node/accounts.ts';
import type { Siblings } from '../../../core/diagnosis/node/siblings.ts';
import { type Subject, subjectOf } from '../../../core/diagnosis/subject.ts';
import type { Account } from '../../../core/node/account.ts';
import { CaseSchema } from '../../../core/node/case.ts';
import type { Diagnosis } from '../../../core/node/diagnosis.ts';
import { toAccount } from '../../../core/node/divide-memory.ts';
import { mergeIncidents, PodIncidentSchema } from '../../../core/node/pod-incidents.ts';
import { isSameProcess, type Observation, type Reading } from '../../../core/node/reading.ts';
import {
  kubeletOf,
  type NodeReport,
  NodeReportSchema,
  withoutReasons,
} from '../../../core/node/report.ts';
import type { Snapshot } from '../../../core/node/snapshot.ts';
import { familyOf } from '../../../core/node/system-pods.ts';
import type { ComponentId } from '../../../core/node/target.ts';
import { DAY_MS, MINUTE_MS } from '../../../core/node/units.ts';
import { isFromTheFuture } from '../../../core/time/clock-jump.ts';
import { EpisodeSchema } from './episodes.ts';
import { HeadroomSchema, toHeadroom } from './headroom.ts';
import { InspectionSchema } from './inspections.ts';
import type { TrackedNode } from './tracked-node.ts';

/** A baseline from before this age makes warm-up look like growth, so a later one replaces it. */
const COLD_BASELINE_MS = 30 * MINUTE_MS;
const BASELINE_KEPT_MS = 7 * DAY_MS;
/** Repeated checks must not crowd a month of readings out of the history. */
const CHECK_SPACING_MS = MINUTE_MS;

/** The last report on a node that answered. The roster holds a brief of it. */
const LastReportSchema = z.object({
  report: NodeReportSchema,
  cases: z.array(CaseSchema).readonly(),
  atMs: z.number(),
  processStartMs: z.number().nullable(),
});
export type LastReport = Readonly<z.infer<typeof LastReportSchema>>;

/** All of a history but its two series, which the store packs. */
export const NodeHistorySchema = z.object({
  uid: z.string(),
  /** Counts the reports on the node. */
  revision: z.number(),
  /** Latest first. They outlive their pods. */
  incidents: z.array(PodIncidentSchema).readonly(),
  baseline: BaselineSchema.nullable(),
  headroom: HeadroomSchema.nullable(),
  /** The latest one. */
  inspection: InspectionSchema.optional(),
  last: LastReportSchema.nullable(),
  episodes: z.array(EpisodeSchema).readonly(),
  leftAtMs: z.number().nullable(),
});

/** The bulky part of what is known of a node, read and written only when it is judged. */
export interface NodeHistory extends Readonly<z.infer<typeof NodeHistorySchema>> {
  /** Oldest first, across restarts. */
  readonly readings: readonly Observation[];
  /** Where the node's memory went, oldest first. */
  readonly accounts: readonly Account[];
}

/** One measurement of a node, from any source. */
export interface Measurement {
  readonly snapshot: Snapshot;
  /** `full` asked for profiles and the node's memory too, whether or not it got them. */
  readonly depth: 'metrics' | 'full';
  /** What the source itself remembers, oldest first. */
  readonly sourceHistory: readonly Reading[];
  /** What lists and alerts are to know of; everything by default. A full measurement judges the rest too. */
  readonly watched?: readonly ComponentId[];
}

/** A new machine under an old name keeps only the episodes, which may be why it was replaced. */
export function historyFor(uid: string, stored: NodeHistory | null): NodeHistory {
  if (stored?.uid === uid) return { ...stored, leftAtMs: null };
  return {
    uid,
    revision: stored?.revision ?? 0,
    readings: [],
    accounts: [],
    incidents: [],
    baseline: null,
    headroom: null,
    last: null,
    episodes: stored?.episodes ?? [],
    leftAtMs: null,
  };
}

const MAX_INCIDENTS = 20;

/** Adds what a snapshot says of the node as a whole. */
export function withSurvey(
  history: NodeHistory,
  snapshot: Snapshot,
  siblings: Siblings,
): NodeHistory {
  const own = history.accounts
    .at(-1)
    ?.agents.flatMap(({ name }) => familyOf(name, snapshot.nodeName) ?? []);
  const account = toAccount(snapshot, new Set([...Object.keys(siblings), ...(own ?? [])]));
  return {
    ...history,
    accounts: account ? addAccount(history.accounts, account) : history.accounts,
    incidents: mergeIncidents(history.incidents, snapshot.incidents ?? []).slice(0, MAX_INCIDENTS),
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
  return { ...report, status: brief.status, problems: brief.problems, cause: brief.cause };
}

/** Adds a report, and what it was made from. */
export function remember(
  spec: ComponentSpec,
  history: NodeHistory,
  { snapshot, depth }: Measurement,
  latest: Pick<LastReport, 'report' | 'cases'>,
): NodeHistory {
  const subject = subjectOf(spec, snapshot);
  const { now } = subject;
  // Profiles without metrics do not say which process they are of, so they replace no verdict.
  const last =
    snapshot.reading || !history.last
      ? { ...latest, atMs: now.atMs, processStartMs: now.processStartMs }
      : history.last;
  const isWorthKeeping =
    snapshot.observedAtMs !== null && (depth === 'metrics' || !isRepeat(history.readings, now));
  return {
    ...history,
    readings: isWorthKeeping ? addReading(history.readings, now) : history.readings,
    baseline: nextBaseline(history.baseline, subject, kubeletOf(latest.report)),
    headroom: toHeadroom(snapshot, history.headroom),
    last,
  };
}

function isRepeat(readings: readonly Observation[], now: Observation): boolean {
  const previous = readings.at(-1);
  if (!previous || !isSameProcess(previous.processStartMs, now.processStartMs)) return false;
  return Math.abs(now.atMs - previous.atMs) < CHECK_SPACING_MS;
}

/** The older a baseline, the more a leak stands out against it. It is renewed only in good health. */
function nextBaseline(old: Baseline | null, subject: Subject, now: Diagnosis): Baseline | null {
  const fresh = toBaseline(subject);
  const startMs = subject.now.processStartMs;
  if (!old || isOfOtherProcess(old, startMs)) return fresh;
  if (!fresh) return old;
  // Most leaks show in the heap, so a baseline with one is better than any without.
  if (!old.heap !== !fresh.heap) return old.heap ? old : fresh;
  const warmAtMs = (startMs ?? 0) + COLD_BASELINE_MS;
  const hasWarmedUp = old.atMs < warmAtMs && fresh.atMs >= warmAtMs;
  const isStale = fresh.atMs - old.atMs > BASELINE_KEPT_MS;
  return now.verdict === 'healthy' && (hasWarmedUp || isStale) ? fresh : old;
}

function isOfOtherProcess({ processStartMs }: Baseline, startMs: number | null): boolean {
  return processStartMs !== null && startMs !== null && !isSameProcess(processStartMs, startMs);
}
