import { type Baseline, toBaseline } from '../diagnosis/baseline.ts';
import type { Catalogue } from '../diagnosis/catalogue.ts';
import type { ComponentSpec } from '../diagnosis/components/spec.ts';
import { diagnose } from '../diagnosis/diagnose.ts';
import { LONGEST_GAP_MS, addReading } from '../diagnosis/history.ts';
import type { Peers } from '../diagnosis/peers.ts';
import { type Subject, subjectOf } from '../diagnosis/subject.ts';
import type { Diagnosis } from '../model/diagnosis.ts';
import { type NodeStatus, causeOf, toNodeStatus } from '../model/node-status.ts';
import { type Observation, type Reading, isSameProcess } from '../model/reading.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { DAY_MS, MINUTE_MS } from '../model/units.ts';
import { historyAt, trackedAt } from './forget-future.ts';
import { toHeadroom, withAssumedMemory } from './headroom.ts';
import { followTrail } from './leak-trail.ts';
import {
  type LastVerdict,
  type NodeHistory,
  historyFor,
  withPending,
  withSourceHistory,
} from './node-history.ts';
import { type NodeIdentity, type TrackedNode, isInTransit, trackedOf } from './tracked-node.ts';

/** A baseline from before this age makes warm-up look like growth, so a later one replaces it. */
const COLD_BASELINE_MS = 30 * MINUTE_MS;
const BASELINE_KEPT_MS = 7 * DAY_MS;
/** Repeated checks must not crowd a month of readings out of the history. */
const CHECK_SPACING_MS = MINUTE_MS;

/** One measurement of a target, from any source. */
export interface Look {
  readonly snapshot: Snapshot;
  /** `full` asked for profiles and the node's memory too, whether or not it got them. */
  readonly depth: 'metrics' | 'full';
  /** What the source itself remembers, oldest first. */
  readonly sourceHistory: readonly Reading[];
}

/** All that is known of a target. */
export interface Known {
  readonly tracked: TrackedNode | null;
  readonly history: NodeHistory | null;
  readonly peers: Peers | null;
}

export interface Rules {
  readonly spec: ComponentSpec;
  readonly catalogue: Catalogue;
}

/** A verdict, and what is known of the target after it. */
export interface Judgement extends Omit<Known, 'peers'> {
  readonly diagnosis: Diagnosis;
  readonly tracked: TrackedNode;
  /** What the verdict went by, without the look's own reading. */
  readonly readings: readonly Observation[];
  /** Whether the verdict, its severity or its cause differs from the one before. */
  readonly isNews: boolean;
}

/** Judges a look by all that is known, and adds it to that. Every verdict is reached here. */
export function judge(rules: Rules, node: NodeIdentity, known: Known, look: Look): Judgement {
  const { before, history } = recall(node, known, look.snapshot.observedAtMs);
  const own = withPending(history.readings, before.pending);
  const readings = withSourceHistory(own, look.sourceHistory);
  const diagnosis = diagnose({
    ...rules,
    snapshot: withAssumedMemory(look.snapshot, history.headroom),
    history: readings,
    baseline: history.baseline,
    lastProfiled: history.last?.diagnosis.lastProfiled,
    peers: known.peers,
  });
  const { reading } = look.snapshot;
  const unchanged = { diagnosis, readings, tracked: before, history: known.history, isNews: false };
  if (reading && isOvertaken(reading, history.last)) return unchanged;

  const revision = Math.max(history.revision, before.revision) + 1;
  if (reading && awaitsProfiles(before, history, look, diagnosis)) {
    const judged = { reading, pressure: look.snapshot.node?.memoryPressure ?? null };
    return {
      ...unchanged,
      tracked: { ...before, revision, contact: 'answered', judged, pending: [], profiled: null },
      history: { ...history, revision, readings: addReading(readings, reading) },
    };
  }
  const after = reading
    ? answered(rules, { ...before, revision }, { look, reading, diagnosis })
    : silent({ ...before, revision }, look.snapshot, diagnosis);
  const judged = { ...unchanged, tracked: after, isNews: isNews(before.status, after.status) };
  if (diagnosis.verdict === 'unknown') {
    return { ...judged, diagnosis: withLastLeak(diagnosis, history.last, look.snapshot) };
  }
  const updated = { ...history, revision, readings };
  return { ...judged, history: remember(rules.spec, updated, look, diagnosis) };
}

function recall(
  node: NodeIdentity,
  known: Known,
  nowMs: number | null,
): { before: TrackedNode; history: NodeHistory } {
  const before = trackedOf(node, known.tracked);
  const history = historyFor(node.uid, known.history);
  if (nowMs === null) return { before, history };
  return { before: trackedAt(before, nowMs), history: historyAt(history, nowMs) };
}

/**
 * A full store deletes histories, and with them the proof of a leak. Metrics alone may not show that
 * leak, so it stands until the process is profiled again or replaced.
 */
function awaitsProfiles(
  { status, judged }: TrackedNode,
  history: NodeHistory,
  { snapshot, depth }: Look,
  diagnosis: Diagnosis,
): boolean {
  if (history.last || !status.leak || diagnosis.leak || depth === 'full') return false;
  const startMs = snapshot.reading?.processStartMs ?? null;
  return isSameProcess(judged?.reading.processStartMs ?? null, startMs);
}

/** A slow look at a process that a later look has seen replaced. */
function isOvertaken(reading: Reading, last: LastVerdict | null): boolean {
  if (!last || isSameProcess(last.processStartMs, reading.processStartMs)) return false;
  return reading.atMs < last.atMs && (reading.processStartMs ?? 0) < (last.processStartMs ?? 0);
}

function isNews(before: NodeStatus, after: NodeStatus): boolean {
  const gist = ({ verdict, severity, leak }: NodeStatus): string =>
    [verdict, severity, leak && causeOf(leak)].join();
  return gist(before) !== gist(after);
}

function answered(
  { catalogue }: Rules,
  tracked: TrackedNode,
  { look, reading, diagnosis }: { look: Look; reading: Reading; diagnosis: Diagnosis },
): TrackedNode {
  const status = toNodeStatus(diagnosis, reading.atMs);
  const vitals = { reading, pressure: look.snapshot.node?.memoryPressure ?? null };
  const lastStartMs = tracked.judged?.reading.processStartMs;
  const isNewProcess =
    lastStartMs !== undefined && !isSameProcess(lastStartMs, reading.processStartMs);
  // The last profiles were taken under another verdict, so the node is due for new ones.
  const isNewWorry = status.verdict !== 'healthy' && status.verdict !== tracked.status.verdict;
  const lastProfiled = isNewProcess || isNewWorry ? null : tracked.profiled;
  const isAfterGap = reading.atMs - (tracked.judged?.reading.atMs ?? reading.atMs) > LONGEST_GAP_MS;
  const isProvable = (leakId: string): boolean =>
    catalogue.some(({ id, signature }) => id === leakId && signature?.bytesPerSync);
  return {
    ...tracked,
    status,
    contact: 'answered',
    triedAtMs: Math.max(tracked.triedAtMs, reading.atMs),
    judged: vitals,
    pending: [],
    profiled: look.depth === 'full' ? vitals : lastProfiled,
    trail: followTrail(tracked.trail, { status, reading, isNewProcess, isAfterGap, isProvable }),
  };
}

/**
 * A leak does not end because its process stopped giving metrics, so lists go on showing it. Nor do
 * clean profiles make such a node healthy there.
 */
function silent(tracked: TrackedNode, snapshot: Snapshot, diagnosis: Diagnosis): TrackedNode {
  const { node, observedAtMs } = snapshot;
  const atMs = observedAtMs ?? 0;
  const isExcused = node !== null && isInTransit(node, tracked.judged !== null, atMs);
  const isUnchanged = tracked.status.leak !== null || diagnosis.verdict === 'healthy';
  return {
    ...tracked,
    status: isUnchanged ? tracked.status : toNodeStatus(diagnosis, atMs),
    contact: isExcused ? 'in-transit' : 'silent',
  };
}

function withLastLeak(diagnosis: Diagnosis, last: LastVerdict | null, now: Snapshot): Diagnosis {
  const leak = last?.diagnosis.leak;
  if (!leak || now.observedAtMs === null) return diagnosis;
  const ageMs = Math.max(0, now.observedAtMs - last.atMs);
  const lastLeak = { kind: 'last-leak', symptom: leak.symptom, ageMs } as const;
  return { ...diagnosis, evidence: [lastLeak, ...diagnosis.evidence] };
}

function remember(
  spec: ComponentSpec,
  history: NodeHistory,
  { snapshot, depth }: Look,
  diagnosis: Diagnosis,
): NodeHistory {
  const subject = subjectOf(spec, snapshot);
  const { now } = subject;
  // Profiles without metrics do not say which process they are of, so they replace no verdict.
  const last =
    snapshot.reading || !history.last
      ? { diagnosis, atMs: now.atMs, processStartMs: now.processStartMs }
      : history.last;
  const isWorthKeeping =
    snapshot.observedAtMs !== null && (depth === 'metrics' || !isRepeat(history.readings, now));
  return {
    ...history,
    readings: isWorthKeeping ? addReading(history.readings, now) : history.readings,
    baseline: nextBaseline(history.baseline, subject, diagnosis),
    headroom: toHeadroom(snapshot) ?? history.headroom,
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
