import { describe, expect, test } from 'vitest';
import { parseMetrics, tmpfsBytesIn } from '../../../src/core/node/kubelet-metrics.ts';
import { toNodeMemory } from '../../../src/core/node/node-memory.ts';
import { mergePlaced } from '../../../src/core/node/pod-fate.ts';
import { mergeIncidents, toEviction } from '../../../src/core/node/pod-incidents.ts';
import { toPodList } from '../../../src/core/node/pod-list.ts';
import { GIB, MIB, MINUTE_MS } from '../../../src/core/node/units.ts';
import { placedIncidents } from '../../../src/features/nodes/index.ts';
import { course, nodeOf, reading, snapshotOf, START_MS } from './cases.ts';

const HOURS_BEFORE = 10;
const atMs = (minute: number) => START_MS + (60 * HOURS_BEFORE + minute) * MINUTE_MS;
const LOW = 'The node was low on resource: memory. Threshold quantity: 100Mi, available: 90Mi. ';
const using = (mib: number) =>
  `${LOW}Container main was using ${mib * 1024}Ki, request is 0, has larger consumption of memory. `;
const web = (count: number, mib: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`shop/web${at}-0`, mib]));

/** A node of 16 GiB as its kubelet's summary has it. Sizes are in MiB, and `files` are outside all pods. */
function nodeAt(minute: number, given: Record<string, any>) {
  const {
    pods = {},
    limits = {},
    born = {},
    runtime = 300,
    host = 200,
    files = 100,
    ...rest
  } = given;
  const { podsLimit, inactive = 0, psi, podsKernel = 0, evictions, tmpfs, node, ...more } = rest;
  const memory = (mib: number, limit?: number, kernel = 0) => ({
    workingSetBytes: (mib + kernel) * MIB,
    rssBytes: mib * MIB,
    availableBytes: limit && (limit - mib) * MIB,
  });
  const podsMib = Object.values<number>(pods).reduce((sum, mib) => sum + mib, 0);
  const anonymous = podsMib + runtime + host + 90;
  const summary = {
    node: {
      memory: {
        ...memory(anonymous, 16_384 - files, files),
        usageBytes: (anonymous + files + inactive) * MIB,
        psi: { full: { avg60: psi ?? 0 } },
      },
      systemContainers: [
        { name: 'kubelet', memory: memory(90) },
        { name: 'runtime', memory: memory(runtime) },
        { name: 'pods', memory: memory(podsMib, podsLimit, podsKernel) },
      ],
    },
    pods: Object.entries<number>(pods).map(([pod, mib]) => ({
      podRef: { namespace: pod.split('/')[0], name: pod.split('/')[1] },
      memory: memory(mib, limits[pod]),
      containers: [{ startTime: new Date(pod in born ? atMs(born[pod]) : START_MS).toISOString() }],
    })),
  };
  return snapshotOf({
    node: { ...nodeOf('16Gi'), ...node },
    reading: reading(HOURS_BEFORE + minute / 60, { evictions: evictions ?? 0 }),
    memory: toNodeMemory(summary),
    ...(tmpfs !== undefined && { host: { tmpfsBytes: tmpfs * MIB } }),
    ...more,
    ...(more.facts && { pods: new Map(Object.entries(more.facts)) }),
  });
}

/** The answers at every five minutes. */
const sweeps = (count: number, at: (minute: number) => Record<string, any>) =>
  course(Array.from({ length: count }, (_, sweep) => nodeAt(5 * sweep, at(5 * sweep))));
const lastOf = async (count, at) => (await sweeps(count, at)).at(-1);
const pages = (answers) =>
  answers.filter(({ nodeProblems }) => nodeProblems.some(({ severity }) => severity !== 'low'));

describe('after an eviction', () => {
  const left = { pods: web(4, 200), host: 1500, evictions: 1 };

  test("the pod's own message blames it, though the bot never saw it", async () => {
    const incidents = [toEviction('batch/etl-0', atMs(-2), using(14_000))];
    const { headline, cause, advice } = await lastOf(1, () => ({ ...left, incidents }));
    expect(headline).toBe('🔴 node-1: batch/etl-0 filled the node, and was evicted');
    expect(cause).toMatchObject({ kind: 'pod', name: 'batch/etl-0', bytes: 14_000 * MIB });
    expect(advice[0].text).toMatch(/^Set a memory limit on the workload `batch\/etl`/);
  });

  test('the account before blames a pod that left no message', async () => {
    const { headline } = await lastOf(3, (minute) =>
      minute < 10
        ? { host: 1500, pods: { ...web(4, 200), 'batch/etl-0': 1000 + 1500 * minute } }
        : left,
    );
    expect(headline).toBe('🔴 node-1: batch/etl-0 filled the node, and was evicted');
  });

  test.each([
    ['no pod', {}],
    ['only larger pods', { 'db/main-0': 5000, 'db/main-1': 5000 }],
    ['ten pods of nearly its size', web(10, 1400)],
  ])('a new pod is blamed on a node that was known with %s', async (_, pods) => {
    const mib = 15_600 - Object.values<number>(pods).reduce((sum, each) => sum + each, 0);
    const incidents = [toEviction('batch/etl-0', atMs(13), using(mib))];
    const { headline, cause } = await lastOf(4, (minute) =>
      minute < 15 ? { pods } : { pods, incidents, evictions: 1 },
    );
    expect(headline).toBe('🔴 node-1: batch/etl-0 filled the node, and was evicted');
    expect(cause.bytes).toBe(mib * MIB);
  });

  test('so is one that was seen to start, among many of its size', async () => {
    const pods = web(30, 490);
    const incidents = [toEviction('batch/etl-0', atMs(13), using(700))];
    const { headline } = await lastOf(4, (minute) => {
      const started = { pods: { ...pods, 'batch/etl-0': 600 }, born: { 'batch/etl-0': 7 } };
      const evicted = { incidents, evictions: 1 };
      return { pods, host: 400, ...(minute === 10 && started), ...(minute === 15 && evicted) };
    });
    expect(headline).toBe('🔴 node-1: batch/etl-0 filled the node, and was evicted');
  });

  test('the largest of what is left is never blamed for memory that has gone', async () => {
    const { cause, headline } = await lastOf(2, (minute) => ({ ...left, evictions: minute / 5 }));
    expect(cause).toBeNull();
    expect(headline).toBe('🔴 node-1: a pod was evicted; the kubelet is fine');
  });

  test.each([
    ['one large pod', { 'db/main-0': 12_500 }],
    ['many pods', web(10, 1250)],
  ])(
    'nor is %s, level all along, for one that came and went between two sweeps',
    async (_, pods) => {
      const { headline } = await lastOf(4, (minute) => ({
        pods,
        evictions: Number(minute === 15),
      }));
      expect(headline).toBe('🔴 node-1: a pod was evicted; the kubelet is fine');
    },
  );

  test('a small pod is the victim of what stays', async () => {
    const incidents = [toEviction('shop/cart-0', atMs(-2), using(50))];
    const { headline } = await lastOf(1, () => ({ ...left, host: 14_200, incidents }));
    expect(headline).toBe('🔴 node-1: a host process filled the node, and shop/cart-0 was evicted');
  });

  test('a pod that was turned away, or passed its own disk limit, is no trouble of the node', async () => {
    expect(toEviction('a/b', 1, 'The node had condition: [MemoryPressure]. ')).toBeNull();
    const message = 'Usage of EmptyDir volume "scratch" exceeds the limit "1Gi". ';
    const incidents = [toEviction('a/b', atMs(-1), message)];
    expect((await lastOf(1, () => ({ pods: web(4, 200), incidents }))).status).toBe('ok');
    const signals = {
      'emptydirfs.limit': 7,
      'nodefs.available': 2,
      'allocatableMemory.available': 1,
    };
    const page = Object.entries(signals).map(
      ([signal, n]) => `kubelet_evictions{eviction_signal="${signal}"} ${n}\n`,
    );
    const body = Buffer.from(`${page.join('')}process_resident_memory_bytes 1\n`);
    expect(parseMetrics(body, 0)!.reading).toMatchObject({ evictions: 3, otherEvictions: 2 });
  });

  test('a later eviction lends its cause to none of an earlier shortage', () => {
    const evicted = (pod: string, minute: number) => toEviction(pod, atMs(minute), using(600));
    const noted = (known, culprit: string, minute: number, fresh) => {
      const problem = { code: 'pods-evicted', severity: 'high', count: 1, pods: [], agoMs: 0 };
      const observedAt = new Date(atMs(minute)).toISOString();
      const cause = { kind: 'pod', name: culprit, bytes: 600 * MIB, isGone: true };
      const report = { node: 'node-1', observedAt, problems: [problem], cause };
      return mergePlaced([...placedIncidents(report, fresh), ...known]);
    };
    const causes = (all) => all.map(({ pod, cause }) => `${pod} by ${cause?.name}`);
    const [first, second] = [evicted('a/one', 0), evicted('a/two', 10)];
    const inTurn = noted(noted([], 'a/one', 0, [first]), 'a/two', 10, [second]);
    expect(causes(inTurn)).toEqual(['a/two by a/two', 'a/one by a/one']);
    const atOnce = noted([], 'a/two', 10, [second, first]);
    expect(causes(atOnce)).toEqual(['a/two by a/two', 'a/one by undefined']);
  });

  test("an event and a pod's status tell of one eviction", () => {
    const [event, status, later] = [0, 0.5, 30].map((minute) =>
      toEviction('a/b', atMs(minute), LOW)!,
    );
    expect(mergeIncidents([status], [event, later])).toEqual([later, status]);
  });
});

describe('a node that fills', () => {
  const hog = (minute: number) => ({ pods: { ...web(10, 800), 'logs/hog-0': 1000 + 70 * minute } });

  test('pages with its holder, and a range that holds the time of the eviction', async () => {
    const answers = await sweeps(19, hog);
    const [first] = pages(answers);
    expect(first.headline).toMatch(/^🔴 node-1: logs\/hog-0 is filling the node: pod evictions in/);
    const leftSeconds = (60 * (first.nodeMemory.availableBytes / MIB - 100)) / 70;
    expect(leftSeconds).toBeGreaterThan(20 * 60);
    expect(first.nodeForecast.earliestSeconds).toBeLessThan(leftSeconds);
    expect(first.nodeForecast.latestSeconds).toBeGreaterThan(leftSeconds);
  });

  test('is still filling at a second look with the same figures', async () => {
    const snapshots = Array.from({ length: 17 }, (_, at) => nodeAt(5 * at, hog(5 * at)));
    const answers = await course([...snapshots, nodeAt(80.1, hog(80)), nodeAt(80.7, hog(80))]);
    expect(pages(answers.slice(-3))).toHaveLength(3);
  });

  test.each([
    ['its own limit stops first', (minute) => ({ ...hog(minute), limits: { 'logs/hog-0': 7400 } })],
    [
      'comes in one step',
      (minute) => ({ pods: { ...web(10, 800), 'logs/hog-0': minute < 60 ? 100 : 7300 } }),
    ],
    ['is only cache', (minute) => ({ pods: web(10, 800), files: 1000 + 70 * minute, tmpfs: 20 })],
  ])('does not page for growth that %s, though the node is not ok', async (_, at) => {
    const answers = await sweeps(19, at);
    expect(pages(answers)).toEqual([]);
    expect(answers.at(-1)).toMatchObject({
      status: 'watch',
      nodeProblems: [{ code: 'nearly-full' }],
    });
  });

  test('tells tmpfs from cache where it has the size of tmpfs, and else does not guess', async () => {
    const kindWith = async (tmpfs) =>
      (
        await lastOf(19, (minute) => ({
          pods: web(10, 800),
          files: 1000 + 70 * minute,
          tmpfs: tmpfs(minute),
        }))
      ).cause.kind;
    expect(await kindWith((minute) => 900 + 70 * minute)).toBe('tmpfs');
    expect(await kindWith(() => 20)).toBe('cache');
    expect(await kindWith(() => undefined)).toBe('unaccounted');
    const figures = { cache: 900, total_active_file_bytes: 60, total_inactive_file_bytes: 40 };
    const lines = Object.entries(figures).map(
      ([name, n]) => `container_memory_${name}{id="/"} ${n} 1767225600000\n`,
    );
    expect(tmpfsBytesIn(Buffer.from(lines.join('')))).toBe(800);
    expect(tmpfsBytesIn(Buffer.from(lines[0]))).toBeNull();
  });

  test("reaches the pods' own limit while the node has room", async () => {
    const [first] = pages(await sweeps(9, (minute) => ({ ...hog(minute), podsLimit: 12_000 })));
    expect(first.nodeMemory.availableBytes).toBeGreaterThan(4 * GIB);
    expect(first.nodeProblems[0].text).toMatch(
      /^The pods use \d+% of the 11.7 GiB that they may have together/,
    );
  });
});

describe('a node that is full', () => {
  const pressed = { node: { memoryPressure: true }, runtime: 500, host: 400 };
  const config = (mib: number) => ({
    evictionHard: '100Mi',
    evictionSoft: null,
    reserved: { kubeBytes: mib * MIB, systemBytes: 0 },
  });
  const requests = (mib: number) =>
    Object.fromEntries(Object.keys(web(20, 0)).map((pod) => [pod, { requestBytes: mib * MIB }]));

  test('has too small a reservation only if its pods keep to their requests', async () => {
    const causeWith = async (requestMib: number) =>
      (
        await lastOf(1, () => ({
          ...pressed,
          pods: web(20, 760),
          facts: requests(requestMib),
          config: config(100),
        }))
      ).cause;
    expect(await causeWith(800)).toMatchObject({
      kind: 'reservation',
      text: expect.stringContaining('only 100 MiB is reserved'),
    });
    expect(await causeWith(300)).toMatchObject({ kind: 'workloads', name: null });
  });

  test('blames the pod that grew, not a larger one that was always there', async () => {
    const { cause } = await lastOf(2, (minute) => ({
      node: { memoryPressure: minute > 0 },
      pods: { 'db/main-0': 11_000, 'shop/hog-0': 100 + 880 * minute },
    }));
    expect(cause.name).toBe('shop/hog-0');
  });

  test("blames the kernel, which only the host's own figures show", async () => {
    const host = { totalBytes: 16 * GIB, availableBytes: GIB, kernelBytes: 9 * GIB };
    const [{ headline }] = await course([{ ...nodeAt(0, { pods: web(10, 500) }), host }]);
    expect(headline).toBe('⚠️ node-1: the node is 94% full, because of the kernel');
  });

  test('is in trouble if its tasks stall for memory too', async () => {
    const statusOf = async (mib: number, psi: number) =>
      (await lastOf(1, () => ({ pods: web(20, mib), psi }))).status;
    expect([await statusOf(740, 25), await statusOf(740, 0), await statusOf(100, 25)]).toEqual([
      'trouble',
      'watch',
      'watch',
    ]);
  });
});

describe('the account', () => {
  test("keeps the host's memory where the pods' working set has kernel memory, as on cgroup v2", async () => {
    const { account } = await lastOf(1, () => ({ pods: web(4, 500), host: 700, podsKernel: 1500 }));
    expect(account.rest).toEqual({ anonymousBytes: 700 * MIB, cacheBytes: 0 });
  });

  test('counts a cgroup that k3s reports twice once, and gives no hint at a flag', async () => {
    const node = { kubeletVersion: 'v1.34.3+k3s1' };
    const { account, missing } = await lastOf(1, () => ({ pods: web(4, 500), runtime: 90, node }));
    expect(account.parts.map(({ part }) => part)).not.toContain('runtime');
    expect(JSON.stringify(missing)).not.toContain('--runtime-cgroups');
  });

  test('has a DaemonSet of any namespace judged once a list of pods has shown it, and no Job', async () => {
    const owned = (name: string, kind: string) => ({
      metadata: { namespace: 'obs', name: `${name}-x7k2p`, ownerReferences: [{ kind, name }] },
      spec: { containers: [{ name: 'c', image: 'shipper:3.1.0' }] },
      status: {},
    });
    const { pods } = toPodList({ items: [owned('shipper', 'DaemonSet'), owned('report', 'Job')] })!;
    const { others } = await lastOf(30, (minute) => ({
      pods: { 'obs/shipper-x7k2p': 50 + 20 * minute, 'obs/report-x7k2p': 50 + 20 * minute },
      facts: minute === 0 && Object.fromEntries(pods),
    }));
    expect(others).toMatchObject([{ name: 'obs/shipper-x7k2p', version: '3.1.0' }]);
  });
});
