import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { listenOnLoopback, sendJson, sendText } from '../../../src/demo/server/loopback.ts';
import type { Source } from '../../../src/platform/kube/cluster.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { openClusters } from '../../../src/platform/open-clusters.ts';
import { probePrometheus } from '../../../src/platform/prometheus/probe.ts';
import { DAY_MS, GIB, HOUR_MS, MIB, MINUTE_MS } from '../../../src/core/node/units.ts';
import { startFaultyCluster } from '../../support/faulty-cluster.ts';
import { freePort } from '../../support/free-port.ts';
import {
  HAS_PROMETHEUS,
  type StoredSeries,
  type TestPrometheus,
  kubeletSeries,
  startPrometheus,
} from '../../support/prometheus.ts';
import { CLOCK, NOW_MS, configFor, nodeNamed, readingAged, sourceFor } from './fixtures.ts';

const FRESH = readingAged(20_000);
const NO_GO = { liveHeapBytes: null, stackBytes: null, goroutines: null };
const BARE = readingAged(20_000, { ...NO_GO, processStartMs: null, podSyncs: null });
const RESTARTED = readingAged(5000, {
  processStartMs: NOW_MS - 12_000,
  rssBytes: 80 * MIB,
  podSyncs: null,
});
const OTHER_CLUSTER = readingAged(10_000, { processStartMs: NOW_MS - DAY_MS, rssBytes: GIB });
const ODD_NAMES = ['a.b', 'axb', 'x"} or vector(1) #', 'back\\slash|(.*'];
const FLEET = Array.from({ length: 5000 }, (_, i) => `ip-10-0-${i}.eu-west-1.compute.internal`);

const MONTH = Array.from({ length: 35 * 48 }, (_, i) =>
  readingAged((35 * 48 - i) * 30 * MINUTE_MS - 29 * MINUTE_MS, { podSyncs: 1 + i }),
);

function single(metric: string, value: number, labels: object): StoredSeries {
  const target = { job: 'kubelet', metrics_path: '/metrics' };
  return { metric, labels: { ...target, ...labels }, samples: [[FRESH.atMs, value]] };
}

function workingSet(bytes: number, labels: object) {
  return ['a', 'b'].map((replica) =>
    single('container_memory_working_set_bytes', bytes, {
      metrics_path: '/metrics/cadvisor',
      node: 'plain',
      replica,
      ...labels,
    }),
  );
}

function exporter(instance: string, shmemBytes: number, labels = {}) {
  const target = { job: 'node-exporter', metrics_path: '', instance, ...labels };
  const fields = {
    MemTotal: 2 * GIB,
    MemAvailable: 100 * MIB,
    Cached: 900 * MIB,
    SUnreclaim: 300 * MIB,
  };
  return [
    ...Object.entries({ ...fields, Shmem: shmemBytes }).map(([field, bytes]) =>
      single(`node_memory_${field}_bytes`, bytes, target),
    ),
    single('node_boot_time_seconds', shmemBytes, target),
  ];
}

const STORED = [
  ...exporter('plain', 700 * MIB),
  ...exporter('10.0.0.1:9100', 1),
  ...exporter('10.0.0.11:9100', 2),
  ...exporter('[fd00::1]:9100', 3),
  ...exporter('10.0.0.2:9100', MIB, { cluster: 'prod' }),
  ...exporter('10.0.0.2:9100', GIB, { cluster: 'staging' }),
  ...kubeletSeries('evicting', [FRESH]),
  single('kubelet_evictions', 2, { node: 'evicting', eviction_signal: 'memory.available' }),
  single('kubelet_evictions', 5, { node: 'evicting', eviction_signal: 'emptydirfs.limit' }),
  ...kubeletSeries('plain', [readingAged(50_000, { rssBytes: 1 }), FRESH]),
  ...kubeletSeries('plain', [OTHER_CLUSTER], { metrics_path: '/metrics/probes' }),
  ...workingSet(1.5 * GIB, { id: '/' }),
  ...workingSet(900 * MIB, { namespace: 'shop', pod: 'db' }),
  ...workingSet(800 * MIB, { namespace: 'shop', pod: 'db', container: 'db' }),
  ...workingSet(100 * MIB, { namespace: 'shop', pod: 'db', container: 'backup' }),
  ...workingSet(50 * MIB, { namespace: 'shop', pod: 'api', container: 'api' }),
  ...kubeletSeries('bare', [BARE]),
  ...kubeletSeries('old-go', [{ ...FRESH, liveHeapBytes: null }]),
  single('go_memstats_next_gc_bytes', 30 * MIB, { node: 'old-go' }),
  ...kubeletSeries('stale', [readingAged(4 * MINUTE_MS)]),
  ...kubeletSeries('gone', [readingAged(HOUR_MS)]),
  single('up', 0, { node: 'down' }),
  ...kubeletSeries('paired', [FRESH], { replica: 'a' }),
  ...kubeletSeries('paired', [RESTARTED], { replica: 'b' }),
  single('up', 0, { node: 'paired', replica: 'c' }),
  ...kubeletSeries('twin', [FRESH], { cluster: 'prod' }),
  ...kubeletSeries('twin', [OTHER_CLUSTER], { cluster: 'staging' }),
  ...kubeletSeries('month', MONTH.slice(0, 1000), { replica: 'a' }),
  ...kubeletSeries('month', MONTH.slice(900), { replica: 'b' }),
  ...kubeletSeries('', [BARE], { job: 'nodes', metrics_path: '', host: 'relabelled' }),
  ...ODD_NAMES.flatMap((name, i) => kubeletSeries(name, [{ ...FRESH, rssBytes: i }])),
  ...FLEET.map((node, i) => single('process_resident_memory_bytes', i, { node, job: 'fleet' })),
];

async function sweep(source: Source, names: string[], signal?: AbortSignal) {
  const answers: [string, number | string][] = [];
  await source.readings(
    names.map(nodeNamed),
    ({ name }, got) => void answers.push([name, got.ok ? got.value.rssBytes : got.problem.code]),
    signal,
  );
  return answers;
}

describe.skipIf(!HAS_PROMETHEUS)('reading from Prometheus', () => {
  let prometheus: TestPrometheus;
  beforeAll(async () => {
    prometheus = await startPrometheus({ stored: STORED });
  });
  afterAll(() => prometheus.stop());
  const read = (name: string, env = {}) => sourceFor(prometheus.url, env).reading(nodeNamed(name));

  async function queriesServed() {
    const text = await (await fetch(`${prometheus.url}/metrics`)).text();
    const counts = text.matchAll(/^prometheus_http_requests_total.*v1\/query.*\} (\d+)$/gm);
    return [...counts].reduce((sum, [, count]) => sum + Number(count), 0);
  }

  test('gives the newest scrape, at its own time', async () => {
    expect(await read('plain')).toEqual(FRESH);
  });

  test('gives null for dropped series, and half the next collection for the live heap', async () => {
    expect(await read('bare')).toEqual(BARE);
    expect(await read('old-go')).toEqual({ ...FRESH, liveHeapBytes: 15 * MIB });
  });

  test('takes all of a reading from the one of paired servers that scraped last', async () => {
    expect(await read('paired')).toEqual(RESTARTED);
  });

  test('tells clusters apart by their label, and refuses to guess without it', async () => {
    const env = { PROMETHEUS_CLUSTER_LABEL: 'cluster' };
    const twin = nodeNamed('twin');
    expect(await read('twin', env)).toEqual(FRESH);
    expect(await sourceFor(prometheus.url, env, 'staging').reading(twin)).toEqual(OTHER_CLUSTER);
    await expect(read('twin')).rejects.toThrow('set PROMETHEUS_CLUSTER_LABEL');
    expect(await sourceFor(prometheus.url).history(twin)).toMatchObject({
      readings: [],
      problem: { code: 'prometheus-ambiguous' },
    });
  });

  test('follows another selector and node label', async () => {
    const env = { PROMETHEUS_SELECTOR: `{ job =~ 'no,|nodes', }`, PROMETHEUS_NODE_LABEL: 'host' };
    expect(await read('relabelled', env)).toEqual(BARE);
  });

  test('takes names as text', async () => {
    for (const [i, name] of ODD_NAMES.entries()) expect((await read(name)).rssBytes).toBe(i);
    const answers = await sweep(sourceFor(prometheus.url), ODD_NAMES);
    expect(answers).toEqual(ODD_NAMES.map((name, i) => [name, i]));
  });

  test('never passes off a stale or absent kubelet as a reading', async () => {
    const names = ['plain', 'stale', 'gone', 'down', 'unheard-of'];
    expect(Object.fromEntries(await sweep(sourceFor(prometheus.url), names))).toEqual({
      plain: FRESH.rssBytes,
      stale: 'prometheus-stale',
      gone: 'prometheus-no-series',
      down: 'kubelet-down',
      'unheard-of': 'prometheus-no-series',
    });
    expect(await read('stale', { PROMETHEUS_STALE_AFTER: '10m' })).toMatchObject({ pods: 20 });
  });

  test('sweeps 5,000 nodes in five queries', async () => {
    const source = sourceFor(prometheus.url, { PROMETHEUS_SELECTOR: 'job="fleet"' });
    const before = await queriesServed();
    const answers = await sweep(source, FLEET);
    expect(answers.sort((a, b) => +a[1] - +b[1])).toEqual(FLEET.map((name, i) => [name, i]));
    await expect.poll(async () => (await queriesServed()) - before).toBe(5);
  });

  test('ends a sweep that is aborted, blaming no node', async () => {
    const stop = new AbortController();
    const answers = sweep(sourceFor(prometheus.url), FLEET, stop.signal);
    stop.abort();
    expect(await answers).toEqual([]);
  });

  test("measures the node's memory, and says that there is no profile", async () => {
    const { parts, gaps } = await sourceFor(prometheus.url).measure(nodeNamed('plain'));
    expect(parts).toMatchObject({ reading: FRESH, heap: null });
    expect(parts.memory).toMatchObject({
      availableBytes: 0.5 * GIB,
      pods: [
        { name: 'shop/db', bytes: 900 * MIB },
        { name: 'shop/api', bytes: 50 * MIB },
      ],
    });
    expect(gaps).toMatchObject([{ part: 'heap', problem: { code: 'no-kubelet-access' } }]);
  });

  test('does not take huge pages for free memory', async () => {
    const allocatable = { memory: '1Gi', 'hugepages-2Mi': '400Mi', 'hugepages-1Gi': '0' };
    const { parts } = await sourceFor(prometheus.url).measure({
      ...nodeNamed('plain'),
      allocatable,
    });
    expect(parts.memory.availableBytes).toBe(112 * MIB);
  });

  test("does not count evictions for a pod's own limit on disk", async () => {
    expect(await read('evicting')).toMatchObject({ evictions: 2 });
  });

  test("finds a node's node-exporter by name or address, and never another machine's", async () => {
    const tmpfsAt = async (address: string, env = {}) => {
      const node = { ...nodeNamed('other'), addresses: [address] };
      return (await sourceFor(prometheus.url, env).host(node))?.tmpfsBytes;
    };
    expect(await tmpfsAt('10.0.0.1')).toBe(1);
    expect(await tmpfsAt('fd00::1')).toBe(3);
    expect(await tmpfsAt('10.0.0.3')).toBeUndefined();
    expect(await tmpfsAt('10.0.0.2')).toBeUndefined();
    expect(await tmpfsAt('10.0.0.2', { PROMETHEUS_CLUSTER_LABEL: 'cluster' })).toBe(MIB);
  });

  test.each(['proxy', 'none'])("with access by %s, adds node-exporter's figures", async (mode) => {
    const replay = await startFaultyCluster({ nodes: [{ name: 'plain' }] });
    onTestFinished(replay.close);
    const env = { KUBECONFIG: replay.kubeconfig, PROMETHEUS_URL: prometheus.url };
    const [{ source, api }] = await openClusters(
      loadConfig({ ...env, KUBELET_ACCESS: mode }),
      CLOCK,
    );
    onTestFinished(() => api.close());
    const host = {
      totalBytes: 2 * GIB,
      availableBytes: 100 * MIB,
      cacheBytes: 200 * MIB,
      tmpfsBytes: 700 * MIB,
      kernelBytes: 300 * MIB,
    };
    expect((await source.measure(nodeNamed('plain'))).parts.host).toEqual(host);
    const surveyed = async (withPods: boolean) =>
      (await source.survey(nodeNamed('plain'), withPods ? 'close' : 'account')).host;
    expect(await surveyed(true)).toEqual(host);
    expect(await surveyed(false)).toBeUndefined();
  });

  test('takes no part of an answer for the whole, when a store behind the server is down', async () => {
    const remoteReads = [{ url: `http://127.0.0.1:${await freePort()}/read`, read_recent: true }];
    const lacking = await startPrometheus({ stored: kubeletSeries('plain', [FRESH]), remoteReads });
    onTestFinished(lacking.stop);
    const source = sourceFor(lacking.url);
    await expect(source.reading(nodeNamed('plain'))).rejects.toThrow('only part of an answer');
    expect(await source.history(nodeNamed('plain'))).toMatchObject({
      readings: [],
      isOutage: true,
    });
  });

  test('gives 30 days of history across a change of server, each reading as it was', async () => {
    const { readings: history } = await sourceFor(prometheus.url).history(nodeNamed('month'));
    expect((NOW_MS - history[0].atMs) / DAY_MS).toBeCloseTo(30, 0);
    expect(history.at(-1)).toEqual(MONTH.at(-1));
    for (const [i, reading] of history.slice(1).entries()) {
      expect(reading.atMs - history[i].atMs).toBeGreaterThan(0);
      expect(reading.atMs - history[i].atMs).toBeLessThan(3 * DAY_MS);
      expect(MONTH).toContainEqual(reading);
    }
  });

  test('keeps the recent history behind a front end that refuses ranges of over a week', async () => {
    const frontEnd = await listenOnLoopback(async (request, response) => {
      const form = new URLSearchParams(await text(request));
      const seconds = Number(form.get('end')) - Number(form.get('start'));
      if (seconds > 7 * 86_400)
        return sendText(response, 400, 'the query time range exceeds the limit');
      const answer = await fetch(prometheus.url + request.url, { method: 'POST', body: form });
      sendJson(response, answer.status, await answer.json());
    });
    onTestFinished(frontEnd.close);
    const past = await sourceFor(frontEnd.url).history(nodeNamed('month'));
    expect((NOW_MS - past.readings[0].atMs) / DAY_MS).toBeCloseTo(2, 0);
    expect(past.problem?.cause).toMatch(/a part of the last 30 days.*exceeds the limit/);
    expect(past.isOutage).toBe(false);
  });

  test('a probe names the fresh nodes and the dropped series', async () => {
    const probe = (PROMETHEUS_SELECTOR: string) =>
      probePrometheus('prod', configFor(prometheus.url, { PROMETHEUS_SELECTOR }), CLOCK);
    expect(await probe('node=~"old-go|stale"')).toEqual({
      nodeNames: ['old-go'],
      missingSeries: [],
    });
    expect((await probe('node="bare"')).missingSeries).toContain('process_start_time_seconds');
    await expect(probe('node="stale"')).rejects.toThrow('is 4 minutes old');
    await expect(probe('job="typo"')).rejects.toThrow('no recent sample');
  });
});
