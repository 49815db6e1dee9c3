import { gunzipSync } from 'node:zlib';
import { CoordinationV1Api, CoreV1Api, KubeConfig } from '@kubernetes/client-node';
import { Profile } from 'pprof-format';
import { expect, it, onTestFinished } from 'vitest';
import { parseMetrics } from '../../src/core/node/kubelet-metrics.ts';
import { toNodeInfo } from '../../src/core/node/node.ts';
import { toNodeMemory } from '../../src/core/node/node-memory.ts';
import { DAY_MS, GIB } from '../../src/core/node/units.ts';
import { startFaultyCluster } from '../support/faulty-cluster.ts';

async function setUp(...nodes) {
  const cluster = await startFaultyCluster({ nodes, downtimeMs: 100 });
  onTestFinished(() => cluster.close());
  const config = new KubeConfig();
  config.loadFromFile(cluster.kubeconfig);
  const proxy = (node, path) => fetch(`${cluster.url}/api/v1/nodes/${node}/proxy/${path}`);
  const metrics = async (node) =>
    parseMetrics(Buffer.from(await (await proxy(node, 'metrics')).arrayBuffer()), Date.now());
  const core = config.makeApiClient(CoreV1Api);
  const createPod = (nodeName, dryRun?) =>
    core.createNamespacedPod({
      namespace: 'ops',
      dryRun,
      body: { metadata: { name: nodeName }, spec: { nodeName, containers: [{ name: 'c' }] } },
    });
  return {
    cluster,
    core,
    leases: config.makeApiClient(CoordinationV1Api),
    proxy,
    metrics,
    createPod,
  };
}

it('lists nodes in pages and by label', async () => {
  const { cluster, core } = await setUp(
    { name: 'c', labels: { pool: 'gpu' } },
    { name: 'a', labels: { pool: 'web' } },
    { name: 'b' },
  );
  const names = ({ items }) => items.map(({ metadata }) => metadata.name).join('');
  const first = await core.listNode({ limit: 2 });
  const second = await core.listNode({ limit: 2, _continue: first.metadata._continue });
  expect([names(first), names(second), second.metadata._continue]).toEqual(['ab', 'c', undefined]);
  const select = async (labelSelector) => names(await core.listNode({ labelSelector }));
  const selectors = ['pool=gpu', 'pool!=gpu', 'pool in (web, gpu),pool', '!pool'];
  expect(await Promise.all(selectors.map(select))).toEqual(['c', 'ab', 'ac', 'b']);
  await expect(select('pool=(')).rejects.toMatchObject({ code: 400 });

  cluster.changeNode('b', { cordoned: true, ready: false, version: 'v1.36.1' });
  expect(toNodeInfo(await core.readNode({ name: 'b' }))).toMatchObject({
    cordoned: true,
    ready: false,
    kubeletVersion: 'v1.36.1',
  });
});

it('moves a recording to the present, with a history that leads up to it', async () => {
  const startMs = Date.now();
  const memory = { capacityBytes: 4 * GIB, availableBytes: GIB, podBytes: { 'shop/cart': GIB } };
  const spec = { name: 'n', recording: 'context-leak', stretch: 75, version: 'v1.36.1', ...memory };
  const { cluster, proxy, metrics } = await setUp(spec);
  const { reading, kubeletVersion } = await metrics('n');
  expect(kubeletVersion).toBe('v1.36.1');
  expect((startMs - reading.processStartMs) / DAY_MS).toBeCloseTo(3.1, 0);
  const last = cluster.history('n').at(-1);
  expect(last.processStartMs).toBe(reading.processStartMs);
  expect(last.atMs).toBeLessThan(startMs);
  expect(last.podSyncs).toBeLessThan(reading.podSyncs);

  const heap = Profile.decode(
    gunzipSync(await (await proxy('n', 'debug/pprof/heap')).arrayBuffer()),
  );
  expect(Number(BigInt(heap.timeNanos) / 1_000_000n)).toBeGreaterThanOrEqual(startMs);
  expect(heap.sample.length).toBeGreaterThan(1000);
  const summary = toNodeMemory(await (await proxy('n', 'stats/summary')).json());
  expect([summary.availableBytes, summary.pods[0].name]).toEqual([GIB, 'shop/cart']);
});

it.each([
  ['forbidden', 403, 'nodes/proxy'],
  ['profiling-off', 405, 'profiling endpoint is disabled'],
  ['debugging-off', 405, 'Debug endpoints are disabled'],
  ['down', 503, 'connection refused'],
])('answers for a kubelet that is %s', async (failure, status, words) => {
  const { proxy } = await setUp({ name: 'n', failure });
  const response = await proxy('n', 'debug/pprof/heap');
  expect([response.status, await response.text()]).toEqual([
    status,
    expect.stringContaining(words),
  ]);
});

it('restarts a kubelet for a pod, but not for a dry run', async () => {
  const { cluster, core, metrics, createPod } = await setUp({
    name: 'n',
    recording: 'context-leak',
  });
  const before = (await metrics('n')).reading;
  await createPod('n', 'All');
  expect(cluster.pods).toEqual([]);
  await createPod('n');
  await expect(createPod('n')).rejects.toMatchObject({ code: 409 });
  await expect.poll(() => cluster.restarts[0]?.backAtMs).toBeTruthy();
  const after = (await metrics('n')).reading;
  expect(after.processStartMs).toBeGreaterThan(before.processStartMs);
  expect(after.rssBytes).toBeLessThan(before.rssBytes / 2);
  await core.deleteNamespacedPod({ namespace: 'ops', name: 'n' });
  const { items } = await core.listPodForAllNamespaces({ fieldSelector: 'spec.nodeName=n' });
  expect([items.length, cluster.restartCount('n')]).toEqual([70, 1]);
});

it('lets a restart fail', async () => {
  const { cluster, leases, proxy, createPod } = await setUp(
    { name: 'pull', restart: 'image-unpullable' },
    { name: 'dead', restart: 'never-returns' },
  );
  await createPod('pull');
  await createPod('dead');
  await expect.poll(async () => (await proxy('dead', 'metrics')).status).toBe(503);
  expect(cluster.pods[0].status.containerStatuses[0].state.waiting.reason).toBe('ImagePullBackOff');
  expect(cluster.restarts).toMatchObject([{ node: 'dead', backAtMs: null }]);
  const lease = await leases.readNamespacedLease({ namespace: 'kube-node-lease', name: 'dead' });
  expect(new Date(lease.spec.renewTime).getTime()).toBeLessThan(cluster.restarts[0].atMs);
});

it('refuses on demand', async () => {
  const { cluster, proxy, createPod } = await setUp({ name: 'n' });
  cluster.fail({ match: /metrics/, status: 429, retryAfterSeconds: 3 });
  expect((await proxy('n', 'metrics')).headers.get('retry-after')).toBe('3');
  expect((await proxy('n', 'metrics')).status).toBe(200);
  cluster.denyPods('violates PodSecurity');
  await expect(createPod('n', 'All')).rejects.toThrow('violates PodSecurity');
  cluster.denied.add('create pods');
  await expect(createPod('n')).rejects.toThrow('cannot create resource');
});
