import { type Baseline, toBaseline } from '../../../core/diagnosis/baseline.ts';
import type { Catalogue } from '../../../core/diagnosis/catalogue.ts';
import type { ComponentSpec } from '../../../core/diagnosis/components/spec.ts';
import { addReading } from '../../../core/diagnosis/history.ts';
import { diagnoseNode } from '../../../core/diagnosis/node/diagnose-node.ts';
import type { Siblings } from '../../../core/diagnosis/node/siblings.ts';
import type { Peers } from '../../../core/diagnosis/peers.ts';
import { type Subject, subjectOf } from '../../../core/diagnosis/subject.ts';
import type { Account } from '../../../core/node/account.ts';
import type { Diagnosis } from '../../../core/node/diagnosis.ts';
import { causeOf, type NodeStatus, toNodeStatus } from '../../../core/node/node-status.ts';
import { isSameProcess, type Observation, type Reading } from '../../../core/node/reading.ts';
import type { Snapshot } from '../../../core/node/snapshot.ts';
import { COMPONENT_IDS, type ComponentId } from '../../../core/node/target.ts';
import { DAY_MS, MINUTE_MS } from '../../../core/node/units.ts';
import { alongTrail } from './earlier-leak.ts';
import { historyAt, trackedAt } from './forget-future.ts';
import { toHeadroom, withAssumedMemory } from './headroom.ts';
import {
  historyFor,
  type LastVerdict,
  type NodeHistory,
  withPending,
  withSourceHistory,
  withSurvey,
} from './node-history.ts';
import { followOtherTrails, unfixedOthers } from './other-trails.ts';
import {
  isInTransit,
  isNewProcess,
  type NodeIdentity,
  type TrackedNode,
  trackedOf,
} from './tracked-node.ts';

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
  /** What lists and alerts are to know of; everything by default. A full look judges the rest too. */
  readonly watched?: readonly ComponentId[];
}

/** All that is known of a target. */
export interface Known {
  readonly tracked: TrackedNode | null;
  readonly history: NodeHistory | null;
  readonly peers: Peers | null;
  readonly siblings?: Siblings | null;
}

export interface Rules {
  readonly spec: ComponentSpec;
  readonly catalogue: Catalogue;
}

/** A verdict, and what is known of the target after it. */
export interface Judgement extends Pick<Known, 'history'> {
  readonly diagnosis: Diagnosis;
  readonly tracked: TrackedNode;
  /** What the verdict went by, without the look's own reading. */
  readonly readings: readonly Observation[];
  readonly accounts: readonly Account[];
  /** Whether a verdict, its severity, its cause or the node's problems differ from before. */
  readonly isNews: boolean;
}

/** Judges a look by all that is known, and adds it to that. Every verdict is reached here. */
export function judge(rules: Rules, node: NodeIdentity, known: Known, look: Look): Judgement {
  const { before, history } = recall(node, known, look.snapshot);
  const { accounts } = history;
  const own = withPending(history.readings, before.pending);
  const readings = withSourceHistory(own, look.sourceHistory);
  const found = diagnoseNode({
    ...rules,
    snapshot: withAssumedMemory(look.snapshot, history.headroom),
    history: readings,
    baseline: history.baseline,
    lastProfiled: history.last?.diagnosis.lastProfiled,
    peers: known.peers,
    accounts,
    incidents: history.incidents,
    siblings: known.siblings ?? {},
    components: (look.depth === 'metrics' && look.watched) || COMPONENT_IDS,
  });
  const { reading } = look.snapshot;
  const { trail, diagnosis } = alongTrail(rules, before, found, reading);
  const unchanged = {
    diagnosis,
    readings,
    accounts,
    tracked: before,
    history: known.history,
    isNews: false,
  };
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
  const status = statusOf(diagnosis, look);
  const seen = reading
    ? answered({ ...before, revision, trail }, { look, reading, status })
    : silent({ ...before, revision }, look.snapshot, status);
  const otherTrails = followOtherTrails(seen.otherTrails, seen.status, accounts.at(-1));
  const unfixed = unfixedOthers(otherTrails, seen.status);
  const after = { ...seen, otherTrails, status: { ...seen.status, unfixed } };
  const whole = { ...diagnosis, unfixed };
  const judged = {
    ...unchanged,
    diagnosis: whole,
    tracked: after,
    isNews: isNews(before.status, after.status),
  };
  if (whole.verdict === 'unknown') {
    return { ...judged, diagnosis: withLastLeak(whole, history.last, look.snapshot) };
  }
  const updated = { ...history, revision, readings };
  return { ...judged, history: remember(rules.spec, updated, look, whole) };
}

function recall(
  node: NodeIdentity,
  known: Known,
  snapshot: Snapshot,
): { before: TrackedNode; history: NodeHistory } {
  const before = trackedOf(node, known.tracked);
  const history = historyFor(node.uid, known.history);
  const nowMs = snapshot.observedAtMs;
  if (nowMs === null) return { before, history: withSurvey(history, snapshot) };
  return {
    before: trackedAt(before, nowMs),
    history: withSurvey(historyAt(history, nowMs), snapshot),
  };
}

function statusOf(diagnosis: Diagnosis, { snapshot, watched = COMPONENT_IDS }: Look): NodeStatus {
  const status = toNodeStatus(diagnosis, snapshot.reading?.atMs ?? snapshot.observedAtMs ?? 0);
  return {
    ...status,
    others: status.others.filter(({ component }) => watched.includes(component.id)),
  };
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
  const gist = ({ verdict, severity, leak, problems, others }: NodeStatus): string =>
    [
      verdict,
      severity,
      leak && causeOf(leak),
      ...problems.map(({ code }) => code),
      ...others.map(gist),
    ].join();
  return gist(before) !== gist(after);
}

function answered(
  tracked: TrackedNode,
  { look, reading, status }: { look: Look; reading: Reading; status: NodeStatus },
): TrackedNode {
  const vitals = { reading, pressure: look.snapshot.node?.memoryPressure ?? null };
  // The last profiles were taken under another verdict, so the node is due for new ones.
  const isNewWorry = status.verdict !== 'healthy' && status.verdict !== tracked.status.verdict;
  const lastProfiled = isNewProcess(tracked, reading) || isNewWorry ? null : tracked.profiled;
  return {
    ...tracked,
    status,
    contact: 'answered',
    triedAtMs: Math.max(tracked.triedAtMs, reading.atMs),
    judged: vitals,
    pending: [],
    profiled: look.depth === 'full' ? vitals : lastProfiled,
    surveyedAtMs: look.snapshot.memory ? reading.atMs : tracked.surveyedAtMs,
  };
}

/**
 * A leak does not end because its process stopped giving metrics, so lists go on showing it. Nor do
 * clean profiles make such a node healthy there.
 */
function silent(tracked: TrackedNode, snapshot: Snapshot, status: NodeStatus): TrackedNode {
  const { node, observedAtMs } = snapshot;
  const atMs = observedAtMs ?? 0;
  const isExcused = node !== null && isInTransit(node, tracked.judged !== null, atMs);
  const isUnchanged = tracked.status.leak !== null || status.verdict === 'healthy';
  return {
    ...tracked,
    status: isUnchanged ? { ...tracked.status, problems: status.problems } : status,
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
