import { differenceBy } from 'es-toolkit/array';
import type { Catalogue } from '../../../core/diagnosis/catalogue.ts';
import type { ComponentSpec } from '../../../core/diagnosis/components/spec.ts';
import { diagnoseNode } from '../../../core/diagnosis/node/diagnose-node.ts';
import type { Siblings } from '../../../core/diagnosis/node/siblings.ts';
import type { Peers } from '../../../core/diagnosis/peers.ts';
import type { Account } from '../../../core/node/account.ts';
import type { Transition } from '../../../core/node/case.ts';
import { causeOf } from '../../../core/node/cause.ts';
import type { ProfileVerdict } from '../../../core/node/diagnosis.ts';
import type { PodIncident } from '../../../core/node/pod-incidents.ts';
import { isSameProcess, type Observation, type Reading } from '../../../core/node/reading.ts';
import {
  briefOf,
  kubeletOf,
  type NodeBrief,
  type NodeReport,
  statusOf,
  withStatus,
} from '../../../core/node/report.ts';
import type { Snapshot } from '../../../core/node/snapshot.ts';
import { type Component, COMPONENT_IDS } from '../../../core/node/target.ts';
import { redated } from '../../../core/time/clock-jump.ts';
import { historyAt, trackedAt } from './forget-future.ts';
import { withAssumedMemory } from './headroom.ts';
import { nextRoom } from './last-room.ts';
import { withInspection } from './inspections.ts';
import {
  historyFor,
  type LastReport,
  type Measurement,
  type NodeHistory,
  remember,
  withPending,
  withSourceHistory,
  withSurvey,
} from './node-history.ts';
import {
  isInTransit,
  isNewProcess,
  type NodeIdentity,
  type TrackedNode,
  trackedOf,
} from './tracked-node.ts';
import { type Earlier, withCases } from './with-cases.ts';

/** All that is known of a node. */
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

/** A report, and what is known of the node after it. */
export interface Judgement extends Pick<Known, 'history'> {
  readonly report: NodeReport;
  readonly tracked: TrackedNode;
  /** What the verdict went by, without the measurement's own reading. */
  readonly readings: readonly Observation[];
  readonly accounts: readonly Account[];
  /** What is new, for the timeline. */
  readonly transitions: readonly Transition[];
  readonly incidents: readonly PodIncident[];
  /** Whether a verdict, its severity, its cause or the node's problems differ from before. */
  readonly isNews: boolean;
}

/** Judges a measurement by all that is known, and adds it to that. Every verdict is reached here. */
export function judge(
  rules: Rules,
  node: NodeIdentity,
  known: Known,
  measured: Measurement,
): Judgement {
  const { snapshot, depth, sourceHistory, watched = COMPONENT_IDS } = measured;
  const { before, history, earlier, lastProfiled } = recall(node, known, snapshot);
  const { accounts } = history;
  const readings = withSourceHistory(withPending(history.readings, before.pending), sourceHistory);
  const assumed = withAssumedMemory(snapshot, history.headroom);
  const found = diagnoseNode({
    ...rules,
    snapshot: withInspection(assumed, history.inspection),
    history: readings,
    baseline: history.baseline,
    lastProfiled,
    peers: known.peers,
    accounts,
    incidents: history.incidents,
    siblings: known.siblings ?? {},
    components: depth === 'metrics' ? watched : COMPONENT_IDS,
  });
  const { reading } = snapshot;
  const isWatched = ({ id }: Component): boolean => watched.includes(id);
  const { report, cases, transitions } = withCases(found, reading, earlier, {
    catalogue: rules.catalogue,
    isWatched,
  });
  const unchanged = {
    report,
    readings,
    accounts,
    tracked: before,
    history: known.history,
    transitions: [],
    incidents: [],
    isNews: false,
  };
  if (reading && isOvertaken(reading, history.last)) return unchanged;

  const revision = Math.max(history.revision, before.revision) + 1;
  // The roster knows a node by the name that it was asked about, which a file need not state.
  const brief = { ...watchedBrief(report, isWatched), node: node.name };
  const room = nextRoom(before.room, accounts.at(-1), { ...snapshot, config: assumed.config });
  const tracked = reading
    ? answered({ ...before, revision, cases, room }, measured, reading, brief)
    : silent({ ...before, revision, cases }, snapshot, brief);
  const judged = {
    ...unchanged,
    tracked,
    transitions,
    isNews: newsworthyIn(before.brief) !== newsworthyIn(tracked.brief),
  };
  if (kubeletOf(report).verdict === 'unknown') {
    return { ...judged, report: withLastLeak(report, history.last, snapshot) };
  }
  return {
    ...judged,
    history: remember(rules.spec, { ...history, revision, readings }, measured, { report, cases }),
    incidents: differenceBy(
      history.incidents,
      known.history?.incidents ?? [],
      ({ pod, kind, atMs }) => `${pod} ${kind} ${atMs}`,
    ),
  };
}

interface Recalled {
  readonly before: TrackedNode;
  readonly history: NodeHistory;
  readonly earlier: Earlier;
  readonly lastProfiled: ProfileVerdict | null;
}

/**
 * Takes the cases from the roster, since a full store may have deleted the history. The history wins
 * only if it is newer, as it is after a check during a sweep.
 */
function recall(node: NodeIdentity, known: Known, snapshot: Snapshot): Recalled {
  const nowMs = snapshot.observedAtMs ?? Infinity;
  const stored = historyAt(historyFor(node.uid, known.history), nowMs);
  const history = withSurvey(stored, snapshot, known.siblings ?? {});
  const listed = trackedOf(node, known.tracked);
  const newer = history.revision > listed.revision ? history.last : null;
  const { cases } = newer ?? listed;
  // A leak whose history was deleted is profiled again, for the evidence and the baseline.
  const profiled = history.last || !kubeletOf(listed.brief).leak ? listed.profiled : null;
  const before = trackedAt({ ...listed, cases, profiled }, nowMs);
  const { lastProfiled: proof } = kubeletOf(history.last?.report ?? before.brief);
  return {
    before,
    history,
    earlier: { cases: before.cases, reading: newer ?? before.judged?.reading ?? null },
    lastProfiled: redated(proof, nowMs),
  };
}

function watchedBrief(report: NodeReport, isWatched: (component: Component) => boolean): NodeBrief {
  const [kubelet, ...others] = report.components;
  const watched = others.filter(({ component }) => isWatched(component));
  return briefOf(withStatus({ ...report, components: [kubelet, ...watched] }));
}

/** A slow measurement of a process that a later one has seen replaced. */
function isOvertaken(reading: Reading, last: LastReport | null): boolean {
  if (!last || isSameProcess(last.processStartMs, reading.processStartMs)) return false;
  return reading.atMs < last.atMs && (reading.processStartMs ?? 0) < (last.processStartMs ?? 0);
}

function newsworthyIn({ problems, cause, components }: NodeBrief): string {
  return [
    cause?.kind,
    ...problems.map(({ code }) => code),
    ...components.flatMap(({ verdict, severity, leak }) => [
      verdict,
      severity,
      leak && causeOf(leak),
    ]),
  ].join();
}

function answered(
  tracked: TrackedNode,
  { snapshot, depth }: Measurement,
  reading: Reading,
  brief: NodeBrief,
): TrackedNode {
  const latest = { reading, pressure: snapshot.node?.memoryPressure ?? null };
  const { verdict } = kubeletOf(brief);
  // The last profiles were taken under another verdict, so the node is due for new ones.
  const isNewWorry = verdict !== 'healthy' && verdict !== kubeletOf(tracked.brief).verdict;
  const lastProfiled = isNewProcess(tracked, reading) || isNewWorry ? null : tracked.profiled;
  return {
    ...tracked,
    brief,
    contact: 'answered',
    triedAtMs: Math.max(tracked.triedAtMs, reading.atMs),
    judged: latest,
    pending: [],
    profiled: depth === 'full' ? latest : lastProfiled,
    surveyedAtMs: snapshot.memory ? reading.atMs : tracked.surveyedAtMs,
  };
}

/**
 * A leak does not end because its process stopped giving metrics, so lists go on showing it. Nor do
 * clean profiles make such a node healthy there.
 */
function silent(tracked: TrackedNode, snapshot: Snapshot, now: NodeBrief): TrackedNode {
  const { node, observedAtMs } = snapshot;
  const isExcused = node !== null && isInTransit(node, tracked.judged !== null, observedAtMs ?? 0);
  const stands = kubeletOf(tracked.brief).leak !== null || kubeletOf(now).verdict === 'healthy';
  const last = {
    ...tracked.brief,
    cluster: now.cluster,
    problems: now.problems,
    cause: now.cause ?? tracked.brief.cause,
  };
  return {
    ...tracked,
    brief: stands ? { ...last, status: statusOf(last, true) } : now,
    contact: isExcused ? 'in-transit' : 'silent',
  };
}

function withLastLeak(report: NodeReport, last: LastReport | null, now: Snapshot): NodeReport {
  const leak = last && kubeletOf(last.report).leak;
  if (!leak || now.observedAtMs === null) return report;
  const ageMs = Math.max(0, now.observedAtMs - last.atMs);
  const [kubelet, ...others] = report.components;
  const lastLeak = { kind: 'last-leak', symptom: leak.symptom, ageMs } as const;
  const evidence = [lastLeak, ...kubelet.evidence];
  return { ...report, components: [{ ...kubelet, evidence }, ...others] };
}
