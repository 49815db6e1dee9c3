import { sum } from 'es-toolkit/math';
import type { Account, PodUse } from './account.ts';
import type { Cgroup, NodeMemory } from './node-memory.ts';
import type { Snapshot } from './snapshot.ts';
import { familyOf, isSystemPod } from './system-pods.ts';

/** Each pod that is followed takes room in every stored account. */
const MAX_AGENTS = 12;
const MAX_LARGEST = 10;

/**
 * Divides up a node's memory; null unless the snapshot has measured it. A summary names no pod's
 * owner, so `daemonSets` are those that earlier lists of pods have shown.
 */
export function toAccount(
  snapshot: Snapshot,
  daemonSets: ReadonlySet<string> = new Set(),
): Account | null {
  const { memory, observedAtMs, reading } = snapshot;
  if (!memory) return null;
  const { kubelet, runtime, pods } = groupsOf(memory);
  // A source that knows of no pods has not shown that the rest is outside them.
  if (!pods) return null;

  const isAgent = ({ name }: Cgroup): boolean => isAgentIn(snapshot, daemonSets, name);
  const agents = memory.pods.filter((pod) => pod.bytes > 0 && isAgent(pod));
  const system = memory.pods.filter((pod) => isSystemPod(pod.name) || agents.includes(pod));
  const systemPods = sum(system.map(({ bytes }) => bytes));
  const kubeletBytes = kubelet?.bytes ?? reading?.rssBytes ?? null;
  const runtimeBytes = runtime ? runtime.bytes : null;
  const knownBytes = sum([pods.bytes, kubeletBytes, runtimeBytes].map(Number));
  const restAnonymousBytes = anonymousRest(memory, [pods, kubelet, runtime]);
  return {
    atMs: observedAtMs ?? 0,
    availableBytes: memory.availableBytes,
    pods: memory.pods.length,
    bytes: {
      kubelet: kubeletBytes,
      runtime: runtimeBytes,
      systemPods,
      workloads: pods.bytes - systemPods,
      // On cgroup v2 the parts' working sets have kernel memory and the node's has none, so their
      // difference is too small. Anonymous memory is the same measure at every level.
      rest:
        memory.workingSetBytes &&
        Math.max(Number(restAnonymousBytes), memory.workingSetBytes - knownBytes),
    },
    runtimeAnonymousBytes: runtime?.anonymousBytes ?? null,
    restAnonymousBytes,
    kubeletAnonymousBytes: kubelet?.anonymousBytes,
    anonymousBytes: memory.anonymousBytes,
    tmpfsBytes: snapshot.host?.tmpfsBytes,
    ...podFigures(snapshot, pods),
    agents: agents.slice(0, MAX_AGENTS).map((pod) => useOf(snapshot, pod, pod.anonymousBytes)),
    largest: memory.pods.slice(0, MAX_LARGEST).map((pod) => useOf(snapshot, pod)),
  };
}

function groupsOf(memory: NodeMemory): Partial<Record<'kubelet' | 'runtime' | 'pods', Cgroup>> {
  const [kubelet, runtime, pods] = ['kubelet', 'runtime', 'pods'].map((wanted) =>
    memory.system.find(({ name }) => name === wanted),
  );
  // k3s runs both in one cgroup, and reports it under both names.
  const isShared =
    runtime?.bytes === kubelet?.bytes && runtime?.anonymousBytes === kubelet?.anonymousBytes;
  return { kubelet, runtime: isShared ? undefined : runtime, pods: podsOf(memory, pods) };
}

/** The group also has what is left of pods that have ended, and may be read a little earlier. */
function podsOf({ pods }: NodeMemory, group: Cgroup | undefined): Cgroup | undefined {
  if (!group && pods.length === 0) return undefined;
  const bytes = Math.max(group?.bytes ?? 0, sum(pods.map((pod) => pod.bytes)));
  const isKnown = pods.every((pod) => pod.anonymousBytes !== undefined);
  const listed = isKnown ? sum(pods.map((pod) => pod.anonymousBytes ?? 0)) : undefined;
  return { ...group, name: 'pods', bytes, anonymousBytes: group?.anonymousBytes ?? listed };
}

function podFigures(
  { pods }: Snapshot,
  { limitBytes, bytes }: Cgroup,
): Pick<Account, 'podsAvailableBytes' | 'requestedBytes'> {
  return {
    podsAvailableBytes: limitBytes ? Math.max(0, limitBytes - bytes) : undefined,
    requestedBytes: pods && sum([...pods.values()].map(({ requestBytes = 0 }) => requestBytes)),
  };
}

function anonymousRest(node: NodeMemory, groups: readonly (Cgroup | undefined)[]): number | null {
  const parts = groups.flatMap((group) => (group ? [group.anonymousBytes ?? Number.NaN] : []));
  const rest = (node.anonymousBytes ?? Number.NaN) - sum(parts);
  return Number.isNaN(rest) ? null : Math.max(0, rest);
}

function isAgentIn({ nodeName, pods }: Snapshot, known: ReadonlySet<string>, pod: string): boolean {
  const family = familyOf(pod, nodeName);
  if (family === null) return false;
  const workload = pods?.get(pod)?.workload;
  return workload ? workload.startsWith('DaemonSet ') : isSystemPod(pod) || known.has(family);
}

function useOf({ pods }: Snapshot, pod: Cgroup, bytes = pod.bytes): PodUse {
  const { name, startMs = null, limitBytes } = pod;
  const facts = pods?.get(name) ?? (limitBytes === undefined ? undefined : { limitBytes });
  return { name, startMs, bytes, ...(facts && { facts }) };
}
