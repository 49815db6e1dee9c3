import type { Account } from '../../node/account.ts';
import { groupBy } from '../../node/group-by.ts';
import type { NodeProblem, ProblemOf } from '../../node/node-problem.ts';
import { isRuntimeDown, type NodeInfo } from '../../node/node.ts';
import type { PodIncident } from '../../node/pod-incidents.ts';
import { isSameProcess, type Observation } from '../../node/reading.ts';
import type { Snapshot } from '../../node/snapshot.ts';
import { SHORTAGE } from './shortage-thresholds.ts';

export interface NodeFacts {
  readonly snapshot: Snapshot;
  /** The kubelet's earlier readings, oldest first. */
  readonly history: readonly Observation[];
  /** Oldest first. */
  readonly accounts: readonly Account[];
  readonly incidents: readonly PodIncident[];
}

const NAMED_PODS = 3;

/** What the Node, the kubelet and the pods report of the node's state. */
export function nodeProblemsOf(facts: NodeFacts, isFull: boolean): NodeProblem[] {
  const { node, observedAtMs } = facts.snapshot;
  const incidents = recentIncidents(facts);
  const evicted = evictions(facts, incidents);
  const isEvicting = !!evicted && !evicted.isNotForMemory;
  const isShort = node?.memoryPressure === true || isEvicting || isFull;
  return [
    stuckRuntime(facts.snapshot),
    ...(node ? conditionProblems(node, observedAtMs) : []).map((problem) =>
      problem.code === 'memory-pressure' && isEvicting
        ? { ...problem, severity: 'critical' as const }
        : problem,
    ),
    evicted,
    ...oomKills(incidents, isShort),
  ].filter((problem) => problem !== null);
}

/** All in a file that has no time count as recent. */
export function recentIncidents({
  incidents,
  snapshot: { observedAtMs },
}: NodeFacts): PodIncident[] {
  return incidents.filter(
    ({ atMs, isOwnLimit }) =>
      !isOwnLimit &&
      (observedAtMs === null || (atMs !== null && observedAtMs - atMs <= SHORTAGE.recentMs)),
  );
}

export function isRuntimeStuck(snapshot: Snapshot): boolean {
  return !!stuckRuntime(snapshot) || (!!snapshot.node && isRuntimeDown(snapshot.node));
}

/** What the Node object alone shows. */
export function conditionProblems(node: NodeInfo, nowMs: number | null): NodeProblem[] {
  const problems: NodeProblem[] = [];
  if (node.notReady) {
    const { reason, sinceMs } = node.notReady;
    if (isRuntimeDown(node)) problems.push(runtimeDown(node, true));
    const forMs = nowMs === null || sinceMs === null ? null : Math.max(0, nowMs - sinceMs);
    // A Node that has no Ready condition at all has not said that it is unwell.
    if (reason !== null || sinceMs !== null) {
      problems.push({ code: 'not-ready', severity: 'critical', reason, forMs });
    }
  }
  if (node.memoryPressure) problems.push({ code: 'memory-pressure', severity: 'high' });
  if (node.diskPressure) problems.push({ code: 'disk-pressure', severity: 'high' });
  if (node.pidPressure) problems.push({ code: 'pid-pressure', severity: 'high' });
  return problems;
}

function runtimeDown(node: NodeInfo | null, isReported: boolean): NodeProblem {
  const runtime = node?.runtime?.name ?? null;
  return { code: 'runtime-down', severity: 'critical', runtime, isReported };
}

/** Each takes a working runtime milliseconds, and the kubelet makes each every few seconds. */
const ROUTINE_CALLS = ['Status', 'ListPodSandbox', 'ListContainers'].map(
  (call) => `.(*remoteRuntimeService).${call}`,
);

/**
 * A Node stays Ready for two minutes after its runtime has frozen. By then the metrics hang too,
 * since they ask the runtime, while a profile still answers and shows the calls that wait.
 */
function stuckRuntime({ node, reading, goroutines }: Snapshot): NodeProblem | null {
  if (reading || !goroutines || (!!node && isRuntimeDown(node))) return null;
  const isWaiting = (call: string): boolean =>
    goroutines.samples.some(({ stack }) => stack.some((name) => name.endsWith(call)));
  return ROUTINE_CALLS.every(isWaiting) ? runtimeDown(node, false) : null;
}

function evictions(
  facts: NodeFacts,
  incidents: readonly PodIncident[],
): ProblemOf<'pods-evicted'> | null {
  const named = incidents.filter(({ kind }) => kind === 'evicted');
  const counted = countedEvictions(facts);
  const { count, forMemory, isUndated } = counted;
  if (count <= 0 && named.length === 0) return null;
  const forMemoryNamed = named.filter((each) => !each.isNotForMemory);
  const atMs = latestOf(forMemoryNamed, counted);
  return {
    code: 'pods-evicted',
    severity: 'high',
    count: Math.max(count, named.length),
    pods: named.slice(0, NAMED_PODS).map(({ pod }) => pod),
    isUndated: isUndated && count > named.length,
    isNotForMemory: forMemoryNamed.length === 0 && (forMemory <= 0 || count <= named.length),
    agoMs: atMs && (facts.snapshot.observedAtMs ?? atMs) - atMs,
  };
}

/** The latest eviction's own time, unless the counter has risen since for one that has no name. */
function latestOf(
  named: readonly PodIncident[],
  { forMemory, seenAtMs }: Counted,
): number | undefined {
  const atMs = named[0]?.atMs;
  return atMs && (named.length >= forMemory || atMs >= (seenAtMs?.before ?? 0))
    ? atMs
    : seenAtMs?.after;
}

interface Counted {
  readonly count: number;
  readonly forMemory: number;
  readonly isUndated?: boolean;
  /** The readings on either side of the counter's latest rise. */
  readonly seenAtMs?: { readonly before?: number; readonly after: number };
}

/** The counter runs from the kubelet's start, so it takes an earlier reading to date its rise. */
function countedEvictions({ snapshot: { reading, node }, history }: NodeFacts): Counted {
  if (!reading?.evictions) return { count: 0, forMemory: 0 };
  const { atMs, processStartMs, evictions: total, otherEvictions = 0 } = reading;
  const sinceMs = atMs - SHORTAGE.recentMs;
  const counts = history.filter(
    (each) => each.evictions !== undefined && isSameProcess(each.processStartMs, processStartMs),
  );
  const seenAtMs = {
    before: counts.findLast((each) => each.evictions !== total)?.atMs,
    after: counts.find((each) => each.evictions === total)?.atMs ?? atMs,
  };
  const since = (earlier: Observation | undefined): Counted => {
    const count = total - (earlier?.evictions ?? 0);
    return { count, forMemory: count - otherEvictions + (earlier?.otherEvictions ?? 0), seenAtMs };
  };
  if ((processStartMs ?? -Infinity) >= sinceMs) return since(undefined);
  const before = counts.findLast((each) => each.atMs <= sinceMs);
  const isDated = before !== undefined && before.atMs >= sinceMs - SHORTAGE.recentMs;
  // Evictions that cannot be dated are taken for recent only while the pressure lasts.
  if (isDated || isUnderPressure(node))
    return { ...since(before), isUndated: !before && counts[0]?.evictions !== 0 };
  return since(counts.find((each) => each.atMs > sinceMs) ?? reading);
}

function isUnderPressure(node: NodeInfo | null): boolean {
  return !!node && (node.memoryPressure === true || node.diskPressure || node.pidPressure);
}

/**
 * The kernel does not tell the kubelet why it killed. A container without a limit can only have
 * died for the node's sake; one with a limit, on a node with room, only for its own.
 */
function oomKills(incidents: readonly PodIncident[], isNodeShort: boolean): NodeProblem[] {
  const kills = incidents.filter(({ kind }) => kind === 'oom-killed');
  const mayBeNode = isNodeShort || kills.some((kill) => !kill.shortage && kill.limitBytes === null);
  const causeOf = ({ shortage, limitBytes }: PodIncident): NonNullable<PodIncident['shortage']> =>
    shortage ?? (limitBytes === null ? 'node' : mayBeNode ? 'unclear' : 'own-limit');
  return [...groupBy(kills, causeOf)].map(([cause, some]) => {
    const [{ pod, limitBytes, restarts, shortage, usedBytes = 0 }] = some;
    const severity = cause === 'own-limit' ? 'low' : 'high';
    const count = new Set(some.map((kill) => kill.pod)).size;
    return {
      code: 'oom-killed',
      severity,
      cause,
      pod,
      count,
      limitBytes,
      restarts,
      ...(shortage && { usedBytes }),
    };
  });
}
