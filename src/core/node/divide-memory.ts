import { sum } from 'es-toolkit/math';
import type { Account, Agent } from './account.ts';
import type { Cgroup, NodeMemory } from './node-memory.ts';
import type { Snapshot } from './snapshot.ts';
import { familyOf, isSystemPod } from './system-pods.ts';

/** The largest system pods are judged, and no more: each takes room in every stored account. */
const MAX_AGENTS = 12;

/** Divides up a node's memory; null unless the snapshot has measured it. */
export function toAccount(snapshot: Snapshot): Account | null {
  const { memory, observedAtMs, reading } = snapshot;
  if (!memory) return null;
  const group = (name: string): Cgroup | undefined =>
    memory.system.find((each) => each.name === name);
  const [kubelet, runtime] = [group('kubelet'), group('runtime')];
  const pods = podsOf(memory, group('pods'));
  // A source that knows of no pods has not shown that the rest is outside them.
  if (!pods) return null;

  const systemPods = sum(
    memory.pods.filter(({ name }) => isSystemPod(name)).map(({ bytes }) => bytes),
  );
  const kubeletBytes = kubelet?.bytes ?? reading?.rssBytes ?? null;
  const runtimeBytes = runtime ? runtime.bytes : null;
  const knownBytes = sum([pods.bytes, kubeletBytes, runtimeBytes].map(Number));
  return {
    atMs: observedAtMs ?? 0,
    availableBytes: memory.availableBytes,
    pods: memory.pods.length,
    bytes: {
      kubelet: kubeletBytes,
      runtime: runtimeBytes,
      systemPods,
      workloads: pods.bytes - systemPods,
      rest: memory.workingSetBytes && Math.max(0, memory.workingSetBytes - knownBytes),
    },
    runtimeAnonymousBytes: runtime?.anonymousBytes ?? null,
    restAnonymousBytes: anonymousRest(memory, [pods, kubelet, runtime]),
    agents: agentsOf(memory, snapshot.nodeName),
  };
}

/** The group also has what is left of pods that have ended, and may be read a little earlier. */
function podsOf({ pods }: NodeMemory, group: Cgroup | undefined): Cgroup | null {
  if (!group && pods.length === 0) return null;
  const bytes = Math.max(group?.bytes ?? 0, sum(pods.map((pod) => pod.bytes)));
  const isKnown = pods.every((pod) => pod.anonymousBytes !== undefined);
  const listed = isKnown ? sum(pods.map((pod) => pod.anonymousBytes ?? 0)) : undefined;
  return { name: 'pods', bytes, anonymousBytes: group?.anonymousBytes ?? listed };
}

function anonymousRest(node: NodeMemory, groups: readonly (Cgroup | undefined)[]): number | null {
  const parts = groups.flatMap((group) => (group ? [group.anonymousBytes ?? Number.NaN] : []));
  const rest = (node.anonymousBytes ?? Number.NaN) - sum(parts);
  return Number.isNaN(rest) ? null : Math.max(0, rest);
}

function agentsOf({ pods }: NodeMemory, nodeName: string | null): Agent[] {
  return pods
    .filter(({ name, bytes }) => bytes > 0 && familyOf(name, nodeName) !== null)
    .slice(0, MAX_AGENTS)
    .map(({ name, startMs = null, bytes, anonymousBytes }) => ({
      name,
      startMs,
      bytes: anonymousBytes ?? bytes,
    }));
}
