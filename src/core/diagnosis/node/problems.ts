import type { Account } from '../../node/account.ts';
import { severityRank } from '../../node/diagnosis.ts';
import type { Holder, NodeProblem } from '../../node/node-problem.ts';
import { isRuntimeDown, type NodeInfo } from '../../node/node.ts';
import type { PodIncident } from '../../node/pod-incidents.ts';
import { isSameProcess, type Observation } from '../../node/reading.ts';
import type { Snapshot } from '../../node/snapshot.ts';
import { NODE_MEMORY } from '../thresholds.ts';

export interface NodeFacts {
  readonly snapshot: Snapshot;
  /** The kubelet's earlier readings, oldest first. */
  readonly history: readonly Observation[];
  readonly account: Account | null;
  readonly incidents: readonly PodIncident[];
}

const NAMED_PODS = 3;

/** What is wrong with the node itself, worst first. */
export function nodeProblemsOf(facts: NodeFacts): NodeProblem[] {
  const { node, observedAtMs } = facts.snapshot;
  const isRecent = ({ atMs }: PodIncident): boolean =>
    atMs !== null && (observedAtMs ?? 0) - atMs <= NODE_MEMORY.recentMs;
  const incidents = facts.incidents.filter(isRecent);
  const evicted = evictions(facts, incidents);
  const mayBeForMemory =
    (evicted?.count ?? 0) > incidents.filter((each) => each.isNotForMemory).length;
  const isShort = node?.memoryPressure === true || mayBeForMemory || isNearlyFull(facts);
  return [
    stuckRuntime(facts.snapshot),
    ...(node ? conditionProblems(node, observedAtMs) : []).map((problem) =>
      problem.code === 'memory-pressure'
        ? {
            ...problem,
            holder: holderOf(facts),
            severity: evicted ? ('critical' as const) : problem.severity,
          }
        : problem,
    ),
    evicted,
    ...oomKills(incidents, isShort),
  ]
    .filter((problem) => problem !== null)
    .sort((a, b) => severityRank(b.severity) - severityRank(a.severity));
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
  if (node.memoryPressure)
    problems.push({ code: 'memory-pressure', severity: 'high', holder: null });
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

function holderOf({ snapshot: { memory, observedAtMs }, account }: NodeFacts): Holder | null {
  if (!account || (observedAtMs ?? 0) - account.atMs > NODE_MEMORY.recentMs) return null;
  const { workloads, systemPods } = account.bytes;
  // An account from an earlier look does not name its pods.
  const [pod] = memory?.pods ?? [];
  const pods: Holder = {
    part: 'pods',
    name: pod?.name ?? null,
    bytes: (workloads ?? 0) + (systemPods ?? 0),
  };
  const largest = (['kubelet', 'runtime', 'rest'] as const)
    .map((part): Holder => ({ part, name: null, bytes: account.bytes[part] ?? 0 }))
    .reduce((a, b) => (b.bytes > a.bytes ? b : a), pods);
  const isOnePod = largest === pods && pod && pod.bytes > pods.bytes / 2;
  return isOnePod ? { part: 'pod', name: pod.name, bytes: pod.bytes } : largest;
}

type Evictions = NodeProblem & { code: 'pods-evicted' };

function evictions(facts: NodeFacts, incidents: readonly PodIncident[]): Evictions | null {
  const pods = incidents.filter(({ kind }) => kind === 'evicted').map(({ pod }) => pod);
  const counted = recentEvictions(facts);
  const { count, isUndated } = counted.count > pods.length ? counted : { count: pods.length };
  if (count === 0) return null;
  return {
    code: 'pods-evicted',
    severity: 'high',
    count,
    pods: pods.slice(0, NAMED_PODS),
    isUndated,
  };
}

/** The counter runs from the kubelet's start, so it takes an earlier reading to date its rise. */
function recentEvictions({
  snapshot: { reading, node },
  history,
}: NodeFacts): Pick<Evictions, 'count' | 'isUndated'> {
  if (!reading?.evictions) return { count: 0 };
  const { atMs, processStartMs, evictions: total } = reading;
  const sinceMs = atMs - NODE_MEMORY.recentMs;
  if ((processStartMs ?? -Infinity) >= sinceMs) return { count: total };
  const counts = history.flatMap((each) =>
    each.evictions !== undefined && isSameProcess(each.processStartMs, processStartMs)
      ? { atMs: each.atMs, evictions: each.evictions }
      : [],
  );
  const before = counts.findLast((each) => each.atMs <= sinceMs);
  const isDated = before !== undefined && before.atMs >= sinceMs - NODE_MEMORY.recentMs;
  // Evictions that cannot be dated are taken for recent only while the pressure lasts.
  if (isDated || isUnderPressure(node))
    return { count: total - (before?.evictions ?? 0), isUndated: !before };
  return { count: total - (counts.find((each) => each.atMs > sinceMs)?.evictions ?? total) };
}

function isUnderPressure(node: NodeInfo | null): boolean {
  return !!node && (node.memoryPressure === true || node.diskPressure || node.pidPressure);
}

function isNearlyFull({ snapshot, account }: NodeFacts): boolean {
  const capacityBytes = snapshot.node?.capacityBytes ?? 0;
  return (account?.availableBytes ?? Infinity) < NODE_MEMORY.shortBelowShare * capacityBytes;
}

/**
 * The kernel does not tell the kubelet why it killed. A container without a limit can only have
 * died for the node's sake; one with a limit, on a node with room, only for its own.
 */
function oomKills(incidents: readonly PodIncident[], isNodeShort: boolean): NodeProblem[] {
  const kills = incidents.filter(({ kind }) => kind === 'oom-killed');
  const unlimited = kills.filter(({ limitBytes }) => limitBytes === null);
  const limited = kills.filter(({ limitBytes }) => limitBytes !== null);
  const groups = [
    ['node', unlimited],
    [isNodeShort || unlimited.length > 0 ? 'unclear' : 'own-limit', limited],
  ] as const;
  return groups.flatMap(([cause, some]) => {
    const [latest] = some;
    if (!latest) return [];
    const { pod, limitBytes, restarts } = latest;
    const severity = cause === 'own-limit' ? 'low' : 'high';
    const count = new Set(some.map((kill) => kill.pod)).size;
    return { code: 'oom-killed', severity, cause, pod, count, limitBytes, restarts };
  });
}
