import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { GIB, KIB, MIB } from '../../../src/core/node/units.ts';
import { read } from './samples.ts';

const size = (program: string, bytes: number) => ({
  program,
  metrics: { reading: { rssBytes: Math.round(bytes) } },
});
const kubelet = (bytes: number) => size('kubelet', bytes);
const available = (bytes: number) => ({ facts: { host: { availableBytes: Math.round(bytes) } } });
const held = (holder: object) => ({ facts: { holders: expect.arrayContaining([holder]) } });
const befell = (...incidents: object[]) => ({ facts: { incidents } });
const INODES = { kind: 'cache', name: 'ext4_inode_cache', bytes: 127_056 * KIB };
const SLAB = { facts: { slab: expect.arrayContaining([INODES]) } };
const KILL = befell({
  pod: 'python3',
  shortage: 'own-limit',
  usedBytes: 71_804 * KIB,
  limitBytes: 64 * MIB,
});
const EVICTED = { kind: 'evicted', pod: 'default/cache', isNotForMemory: false };
const KILLED = { kind: 'oom-killed', pod: 'default/cache', limitBytes: 64 * MIB };
const TOP_NODE = { nodeName: 'node-1', facts: { memory: { workingSetBytes: 7400 * MIB } } };

/** What one of the file's parts must have. */
const EXPECTED = {
  free: available(21_734_568 * KIB),
  'free-b': available(22_256_332_800),
  'free-m': available(21_225 * MIB),
  'free-g': available(20 * GIB),
  'free-h': available(20 * GIB),
  'free-wide': {
    facts: { host: { availableBytes: 21_225 * MIB, cacheBytes: (91 + 1786 - 20) * MIB } },
  },
  'free-busybox': available(21_225 * MIB),
  meminfo: {
    facts: { host: { availableBytes: 21_734_700 * KIB, kernelBytes: (133_704 + 4808) * KIB } },
  },
  'meminfo-grep': available(21_734_700 * KIB),
  slabtop: SLAB,
  'slabtop-rows': SLAB,
  slabinfo: SLAB,
  'smem-w': { facts: { host: { kernelBytes: Math.round(282.8 * MIB) } } },
  oom: KILL,
  'oom-T': KILL,
  'oom-iso': KILL,
  'ps-aux': kubelet(80_492 * KIB),
  'ps-ely': kubelet(80_492 * KIB),
  'ps-bare': { ...kubelet(80_492 * KIB), nodeName: 'node-1' },
  'ps-busybox': kubelet(78 * MIB),
  'ps-threads': held({ kind: 'kubelet', name: 'kubelet', bytes: 80_492 * KIB }),
  'ps-unit': held({ kind: 'host', name: 'kube-proxy.service', bytes: 50_108 * KIB }),
  'ps-cgroup': held({ kind: 'workloads', name: null, bytes: expect.closeTo(505 * MIB, -7) }),
  top: { ...kubelet(80_492 * KIB), ...available(19_303.2 * MIB) },
  'top-scaled': { ...kubelet(78.6 * MIB), ...available(18.8 * GIB), history: { length: 1 } },
  'top-busybox': available((18_676_888 + 64_760 + 1_584_492 - 22_048) * KIB),
  pidstat: { ...kubelet(80_264 * KIB), nodeName: 'node-1' },
  smem: kubelet(80_524 * KIB),
  'smem-k': kubelet(78.6 * MIB),
  'proc-status': kubelet(80_596 * KIB),
  'smaps-rollup': kubelet(80_624 * KIB),
  'systemctl-status': size('containerd', 54.1 * MIB),
  'systemctl-grep': kubelet(32.2 * MIB),
  cgtop: kubelet(32.2 * MIB),
  'cgtop-raw': kubelet(33_894_400),
  'kubectl-top-nodes': TOP_NODE,
  'kubectl-top-nodes-bare': TOP_NODE,
  'kubectl-top-nodes-swap': TOP_NODE,
  'kubectl-top-pods': size('batch/etl-0', 5200 * MIB),
  'kubectl-top-containers': size('batch/etl-0/main', 5200 * MIB),
  'describe-node': {
    nodeName: 'node-1',
    facts: { described: { MemoryPressure: 'True', memory: '700Mi', kubeletVersion: 'v1.34.3' } },
  },
  'describe-pod-killed': { ...befell(KILLED), nodeName: 'node-1' },
  'describe-pod-evicted': { ...befell(EVICTED, KILLED), nodeName: 'node-1' },
  events: befell({ ...EVICTED, pod: 'cache' }),
  'events-wide': befell(EVICTED),
  'events-new': befell(EVICTED),
  'eviction-log': befell(EVICTED),
  'summary-node': { nodeName: 'node-1', facts: { memory: { workingSetBytes: 630_902_784 } } },
  'summary-memory': { facts: { memory: { workingSetBytes: 630_902_784 } } },
  'summary-system': kubelet(30777344),
  'summary-head': kubelet(30777344),
  'summary-pods': size('default/etl', 524484608),
};

const FOLDER = new URL('captured/', import.meta.url);

test.each(readdirSync(FOLDER).filter((name) => name.endsWith('.txt')))('%s', (name) => {
  const parts = read(readFileSync(new URL(name, FOLDER)));
  const wanted = EXPECTED[name.slice(0, -4)];
  const found = parts.findLast(
    ({ program, nodeName }) =>
      program === (wanted.program ?? program) && nodeName === (wanted.nodeName ?? nodeName),
  );
  expect(found).toMatchObject(wanted);
});
