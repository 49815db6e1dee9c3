// The figures of a whole node, and what a shortage did to it.
import { programOfBinary } from '../../../core/diagnosis/programs/identify.ts';
import type { HostMemory } from '../../../core/node/host-memory.ts';
import type { PodIncident } from '../../../core/node/pod-incidents.ts';
import { GIB, KIB, MIB, truncate } from '../../../core/node/units.ts';
import { notAProfile } from '../../../core/profile/refusals.ts';
import { bytesIn, type Fields, type Form, type Measured, SIZE } from './form.ts';
import { PAGE_BYTES } from './process-forms.ts';

/** The smallest and the largest machine, for telling the unit of `free` from its total. */
const MACHINE_BYTES = { least: 256 * MIB, most: 3072 * GIB };
/** `free` rounds down, so a smaller total says too little of what is available. */
const LEAST_TOTAL = 15;
const FREE_FLAGS = [
  [/ (-\w*b|--bytes)/, 1],
  [/ --kilo/, 1e3],
  [/ --mega/, 1e6],
  [/ --giga/, 1e9],
  [/ (-\w*m|--mebi)/, MIB],
  [/ (-\w*g|--gibi)/, GIB],
] as const;

export const NODE_FORMS: readonly Form[] = [
  // /proc/meminfo
  { line: /^MemTotal: (?<MemTotal>\d+) kB$/i, begins: true, read: meminfo },
  ...['MemAvailable', 'Cached', 'Shmem', 'SUnreclaim', 'Percpu'].map((name) => ({
    line: new RegExp(`^${name}: (?<${name}>\\d+) kB$`, 'i'),
    read: meminfo,
  })),
  // free, and the first lines of top and of BusyBox's top
  { line: /^total used free shared .*?(?<last>\S+)$/ },
  { line: new RegExp(`^Mem: (?<figures>(?:${SIZE} ){5,6}${SIZE})$`), read: free },
  {
    line: /^(?<scale>[KMGT])iB (?:Mem ?: ?(?<total>[\d.,]+) total|Swap:.* (?<available>[\d.,]+) avail Mem)/,
    read: ({ available }, { scale, total }) => ({
      host: known({
        totalBytes: total && total + scale,
        availableBytes: available && available + scale,
      }),
    }),
  },
  {
    line: /^Mem: (?<used>\d+)K used, (?<free>\d+)K free, (?<shared>\d+)K shrd, (?<cache>\d+K buff, \d+)K cached$/,
    read: ({ used, free: unused, shared, cache = '' }) =>
      withCache([
        bytesIn(used) + bytesIn(unused),
        0,
        bytesIn(unused),
        bytesIn(shared),
        ...cache.split('K buff, ').map((each) => bytesIn(each)),
      ]),
  },
  // smem -w, slabtop and /proc/slabinfo
  {
    line: new RegExp(`^kernel dynamic memory \\S+ \\S+ (?<size>${SIZE})$`),
    read: ({ size }) => ({ host: { kernelBytes: bytesIn(size) } }),
  },
  {
    line: /^\d+ \d+ \d+% [\d.,]+K \d+ \d+ (?<size>\d+[KMG]) (?<cache>\S+)$/,
    read: ({ cache, size }) => slab(cache, bytesIn(size)),
  },
  {
    line: /^(?<cache>\S+)(?: \d+){4} (?<pages>\d+) : tunables .* slabdata \d+ (?<slabs>\d+) \d+$/,
    read: ({ cache, pages, slabs }) => slab(cache, Number(slabs) * bytesIn(pages, PAGE_BYTES)),
  },
  // The kernel's OOM report, alone or in an event
  { line: / invoked oom-killer:/, begins: true },
  { line: /\bmemory: usage \d+kB, limit (?<limit>\d+)kB/ },
  { line: /\boom_memcg=(?<cgroup>[^,]*)/ },
  { line: /(?<scope>Memory cgroup out|Out) of memory[^:]*: Kill process/ },
  {
    line: /(?:(?<scope>Memory cgroup out|Out) of memory[^:]*: )?Killed process (?<pid>\d+) \((?<victim>.{1,64}?)\).{0,80}? anon-rss:(?<anon>\d+)kB, file-rss:(?<file>\d+)kB/,
    read: kill,
  },
  {
    line: /System OOM encountered, victim process: (?<victim>[^,]{1,64}), pid: (?<pid>\d+)/,
    read: (own) => kill(own, { scope: 'Out' }),
  },
  // The kubelet's log, before and since it was structured, and its events
  {
    line: /(?:ttempting to reclaim|must evict pod\(s\) to reclaim)(?:" resourceName="| )(?<resource>[\w.-]+)/,
    read: ({ resource }, { MemoryPressure }) =>
      resource === 'memory' && !MemoryPressure ? { node: { memoryPressure: true } } : null,
  },
  {
    line: /viction manager: pod (?:(?<pod>[a-z\d.-]+)_(?<space>[a-z\d-]+)\(\S+ )?is evicted successfully(?:" pod="(?<space2>[a-z\d-]+)\/(?<pod2>[a-z\d.-]+))?/,
    read: ({ pod, pod2, space, space2 }, { resource = 'memory' }) =>
      incident('evicted', [space ?? space2, pod ?? pod2], {
        isNotForMemory: resource !== 'memory',
      }),
  },
  {
    line: /^(?=.*The node was low)(?:(?<space>[a-z][a-z\d-]*) )?.*?(?:\b[Pp]od\/(?<pod>[a-z\d.-]+) .*?)?(?<message>The node was low on resource: (?<resource>[\w-]+).*)/,
    read: ({ space, pod, resource }, { name, namespace, on }) => ({
      ...incident('evicted', pod ? [space, pod] : [namespace, name], {
        isNotForMemory: resource !== 'memory',
      }),
      nodeName: on,
    }),
  },
  // kubectl top nodes. Its share is of what is allocatable.
  {
    line: /^(?<host>\S+) \d+m \d+% (?<size>\d+Mi) (?<percent>\d+)%$/,
    read: ({ host, size, percent }) => {
      const workingSetBytes = bytesIn(size);
      const room = Math.max(0, Math.round(workingSetBytes * (100 / Number(percent) - 1)));
      const availableBytes = Number.isFinite(room) ? room : null;
      return {
        nodeName: host,
        memory: { workingSetBytes, availableBytes, isEstimated: true, pods: [], system: [] },
      };
    },
  },
  // kubectl describe, of nodes and of pods. `Name:` begins them, as it does a process's status.
  { line: /^Namespace: (?<namespace>\S+)$/ },
  { line: /^Node: (?<on>[^\s/]+)\// },
  { line: /^(?<block>Capacity|Allocatable|Limits|Requests):$/ },
  { line: /^Container ID:(?<killed>)/ },
  { line: /^Reason: (?<killed>OOMKilled)$/, read: (_, all) => killedPod(all, null) },
  {
    line: /^memory: (?<size>\d+(?:[KMGT]i)?)$/,
    read: ({ size }, all) => {
      if (all.block === 'Capacity')
        return { nodeName: all.name, node: { capacityBytes: bytesIn(size, 1) } };
      return all.block === 'Limits' && all.killed ? killedPod(all, bytesIn(size, 1)) : null;
    },
  },
  {
    line: /^MemoryPressure (?<MemoryPressure>True|False) /,
    read: ({ MemoryPressure }, { name }) => ({
      nodeName: name,
      node: { memoryPressure: MemoryPressure === 'True' },
    }),
  },
  {
    line: /^(?<type>Disk|PID)Pressure True /,
    read: ({ type }, { name }) => ({
      nodeName: name,
      node: type === 'Disk' ? { diskPressure: true } : { pidPressure: true },
    }),
  },
  {
    line: /^Ready (?:False|Unknown) .* [+-]\d{4} \w+ (?<reason>.*)/,
    read: ({ reason = '' }, { name }) => ({
      nodeName: name,
      node: { notReady: { reason: truncate(reason, 200), sinceMs: null } },
    }),
  },
  {
    line: /^memory (?<size>\d+(?:[KMGT]i)?) \(\d+%\) \S+ \(\d+%\)$/,
    read: ({ size }, { name }) => ({ nodeName: name, requestedBytes: bytesIn(size, 1) }),
  },
];

/** The figures that were given, in bytes. */
function known(sizes: Readonly<Partial<Record<keyof HostMemory, string | undefined>>>): HostMemory {
  return Object.fromEntries(
    Object.entries(sizes).flatMap(([name, size]) => (size ? [[name, bytesIn(size)]] : [])),
  );
}

function meminfo(
  _: Fields,
  { MemTotal, MemAvailable, Cached, Shmem, SUnreclaim, Percpu }: Fields,
): Measured {
  const host = {
    ...known({ totalBytes: MemTotal, availableBytes: MemAvailable, tmpfsBytes: Shmem }),
    ...(Cached && { cacheBytes: Math.max(0, bytesIn(Cached) - bytesIn(Shmem)) }),
    ...(SUnreclaim && { kernelBytes: bytesIn(SUnreclaim) + bytesIn(Percpu) }),
  };
  return { host };
}

function free({ figures = '' }: Fields, { last, command = '' }: Fields): Measured {
  const cells = figures.split(' ');
  const unitBytes = /[a-z]/i.test(figures) ? 1 : unitOfFree(cells.map(Number), command);
  const bytes = cells.map((cell) => bytesIn(cell, unitBytes));
  // Before 2014 the last column was the cache.
  if (last === 'cached') return withCache(bytes);
  return { host: { ...withCache(bytes.slice(0, -1)).host, availableBytes: bytes.at(-1) } };
}

/** For the columns of `free`: total, used, free, shared, and those of buffers and cache. */
function withCache([
  totalBytes,
  ,
  unused = 0,
  tmpfsBytes = 0,
  first = 0,
  second = 0,
]: readonly number[]): Measured {
  const cacheBytes = Math.max(0, first + second - tmpfsBytes);
  return { host: { totalBytes, tmpfsBytes, cacheBytes, availableBytes: unused + cacheBytes } };
}

/** By its flags, or else the only unit that fits a machine. Only kibibytes and bytes count whole pages. */
function unitOfFree(figures: readonly number[], command: string): number {
  const [total = 0] = figures;
  const [typed] = /\bfree(?: -\S+(?: \d+)?)*/.exec(command) ?? [];
  const fits = (unit: number): boolean =>
    total * unit >= MACHINE_BYTES.least && total * unit <= MACHINE_BYTES.most;
  const paged = [1, KIB].find(
    (unit) => fits(unit) && figures.every((figure) => (figure * unit) % PAGE_BYTES === 0),
  );
  const flagged = typed && (FREE_FLAGS.find(([flag]) => flag.test(typed))?.[1] ?? KIB);
  const [unit, other] = flagged || paged ? [flagged || paged] : [KIB, MIB, GIB].filter(fits);
  if (unit && !other && total >= LEAST_TOTAL) return unit;
  throw notAProfile(
    `the output of \`free\` with a total of ${total}, in a unit that ${flagged ? 'is too coarse' : 'cannot be told'}`,
    'Give the output of `free -h`.',
  );
}

function slab(name: string | undefined, bytes: number): Measured {
  return { slab: [{ kind: 'kernel', name: name ?? null, bytes }] };
}

function incident(
  kind: PodIncident['kind'],
  names: readonly (string | undefined)[],
  more: Partial<PodIncident>,
): Measured {
  const pod = names.filter(Boolean).join('/');
  return {
    incidents: pod ? [{ kind, pod, atMs: null, limitBytes: null, restarts: 0, ...more }] : [],
  };
}

function killedPod({ namespace, name, on }: Fields, limitBytes: number | null): Measured {
  return { nodeName: on, ...incident('oom-killed', [namespace, name], { limitBytes }) };
}

function kill(
  { victim = '', pid, anon, file }: Fields,
  { scope, limit, cgroup = '' }: Fields,
): Measured {
  const usedBytes = anon ? bytesIn(anon) + bytesIn(file) : undefined;
  // The limit of all pods together is the node's.
  const isOwn = scope !== 'Out' && !/^\/kubepods(\.slice)?$/.test(cgroup);
  const limitBytes = isOwn && limit ? bytesIn(limit) : null;
  return {
    ...incident('oom-killed', [victim], {
      usedBytes,
      limitBytes,
      shortage: scope ? (isOwn ? 'own-limit' : 'node') : 'unclear',
    }),
    ...(usedBytes && {
      process: { program: programOfBinary(victim), pid, bytes: usedBytes, wasKilled: true },
    }),
  };
}
