// What the kernel and Kubernetes say of a node, and of what a shortage did there.
import { programOfBinary } from '../../../core/diagnosis/programs/identify.ts';
import { type PodIncident, toEviction } from '../../../core/node/pod-incidents.ts';
import { parseQuantity } from '../../../core/node/quantity.ts';
import { bytesIn, type Fields, type Form, type Measured } from './form.ts';

export const EVENT_FORMS: readonly Form[] = [
  // The kernel's OOM report, alone or in an event
  { line: / invoked oom-killer:/, begins: true },
  { line: /\bmemory: usage \d+kB, limit (?<limit>\d+)kB/ },
  { line: /\boom_memcg=(?<cgroup>[^,]*)/ },
  {
    line: /(?:(?<scope>cgroup out|Out) of memory[^:]{0,40}: )?Killed process (?<pid>\d+) \((?<victim>.{1,64}?)\).{0,80}? anon-rss:(?<anon>\d+)kB, file-rss:(?<file>\d+)kB/,
    read: killedProcess,
  },
  { line: /(?<scope>cgroup out|Out) of memory[^:]{0,40}: Kill process/ },
  {
    line: /System OOM encountered, victim process: (?<victim>[^,]{1,64}),/,
    read: (own) => killedProcess(own, { scope: 'Out' }),
  },
  // The kubelet's log, before and since it was structured, and its events
  {
    line: /(?:ttempting|must evict pod\(s\)) to reclaim(?:" resourceName="| )(?<resource>[\w.-]+)/,
    // A described node's conditions are newer than its events.
    read: ({ resource }, { MemoryPressure }) =>
      resource === 'memory' && !MemoryPressure ? { described: { MemoryPressure: 'True' } } : null,
  },
  {
    line: /viction manager: pod (?<pod>[a-z\d.-]+)_(?<space>[a-z\d-]+)\(\S+ is evicted successfully/,
    read: ({ space, pod }, { resource }) => evicted(`${space}/${pod}`, resource),
  },
  {
    line: /is evicted successfully" pod="(?<pod>[a-z\d./-]+)"/,
    read: ({ pod = '' }, { resource }) => evicted(pod, resource),
  },
  {
    line: /^(?=.*Warning Evicted )(?:(?<space>[a-z][a-z\d-]*) )?.*?\b[Pp]od\/(?<pod>[a-z\d.-]+) (?<why>.*)/,
    read: ({ space, pod = '', why }) => evicted(space ? `${space}/${pod}` : pod, why),
  },
  // kubectl top nodes. Its share is of what is allocatable.
  {
    line: /^(?<nodeName>\S+) \d+m \d+% (?<size>\d+Mi) (?<percent>\d+)%(?: \S+ \S+)?$/,
    read: ({ nodeName, size, percent }) => {
      const workingSetBytes = bytesIn(size);
      const availableBytes = Math.round(
        workingSetBytes * Math.max(0, 100 / (Number(percent) || 1) - 1),
      );
      return { nodeName, memory: { workingSetBytes, availableBytes, pods: [], system: [] } };
    },
  },
  // kubectl describe, of nodes and of pods. `Name:` begins them, as it does a process's status.
  ...['MemoryPressure', 'DiskPressure', 'PIDPressure'].map((type) => ({
    line: new RegExp(`^${type} (?<${type}>True|False) `),
    read: described,
  })),
  { line: /^Ready (?<Ready>False|Unknown) .* [+-]\d{4} \w+ (?<message>.*)/, read: described },
  { line: /^Kubelet Version: (?<kubeletVersion>\S+)$/, read: described },
  { line: /^Container Runtime Version: (?<containerRuntimeVersion>\S+)$/, read: described },
  { line: /^memory (?<requested>\w+) \(\d+%\) \S+ \(\d+%\)$/, read: described },
  { line: /^(?:Namespace: (?<namespace>\S+)$|Node: (?<nodeName>[^\s/]+)\/)/ },
  { line: /^(?<block>Capacity|Allocatable|Limits|Requests):$/ },
  // Each container starts out as not killed.
  { line: /^Container ID:(?<killed>)/ },
  { line: /^Reason: (?<killed>OOMKilled)$/, read: (_, all) => killedPod(all, null) },
  {
    line: /^memory: (?<memory>\d+(?:[kKMGT]i?)?)$/,
    read: (own, all) => {
      if (all.block === 'Capacity') return described(own, all);
      return all.block === 'Limits' && all.killed
        ? killedPod(all, parseQuantity(own.memory))
        : null;
    },
  },
  {
    line: /^Message: (?<why>The node was low on resource.*)/,
    read: ({ why }, { namespace, name, nodeName }) =>
      name ? { nodeName, ...evicted(`${namespace}/${name}`, why) } : null,
  },
];

function described(own: Fields, { name }: Fields): Measured {
  return { nodeName: name, described: own };
}

function evicted(pod: string, message = ''): Measured | null {
  const eviction = toEviction(pod, null, message);
  return eviction && { incidents: [eviction] };
}

function killed(pod: string, more: Partial<PodIncident>): Measured {
  return {
    incidents: [{ kind: 'oom-killed', pod, atMs: null, limitBytes: null, restarts: 0, ...more }],
  };
}

function killedPod({ namespace, name, nodeName }: Fields, limitBytes: number | null): Measured {
  return {
    nodeName,
    ...killed(name ? `${namespace}/${name}` : 'a container', { limitBytes, shortage: 'unclear' }),
  };
}

function killedProcess(
  { victim = '', pid, anon, file }: Fields,
  { scope, limit, cgroup = '' }: Fields,
): Measured {
  const usedBytes = bytesIn(anon) + bytesIn(file) || undefined;
  // The limit of all pods together is the node's.
  const shortage = scope === 'Out' || /^\/kubepods(\.slice)?$/.test(cgroup) ? 'node' : 'own-limit';
  return {
    ...killed(victim, {
      usedBytes,
      limitBytes: bytesIn(limit) || null,
      shortage: scope ? shortage : 'unclear',
    }),
    process: { program: programOfBinary(victim), pid, bytes: usedBytes ?? 0, wasKilled: true },
  };
}
