import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BUILT_IN_CATALOGUE } from '../../../src/core/diagnosis/catalogue.ts';
import type { Reading } from '../../../src/core/node/reading.ts';
import { DAY_MS, GIB, MIB, MINUTE_MS } from '../../../src/core/node/units.ts';
import { reportJson } from '../../../src/core/words/report-json.ts';
import type { ReplayCluster } from '../../../src/demo/cluster/replay-cluster.ts';
import { checkOnce } from '../../../src/features/nodes/terminal.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { openClusters } from '../../../src/platform/open-clusters.ts';
import { SYSTEM_CLOCK } from '../../../src/platform/system/clock.ts';
import { startFaultyCluster } from '../../support/faulty-cluster.ts';
import { freePort } from '../../support/free-port.ts';
import {
  HAS_PROMETHEUS,
  kubeletSeries,
  startPrometheus,
  type TestPrometheus,
} from '../../support/prometheus.ts';

const NOW_MS = Date.now();
const CLOCK = { ...SYSTEM_CLOCK, nowMs: () => NOW_MS };
const SCRAPE_MS = 4 * MINUTE_MS;
const AVAILABLE_BYTES = GIB;

/** A synthetic kubelet: a cost per pod, a noisy floor, and what leaks with each pod sync. */
function twoWeeks(podsOn: (day: number) => number, leakPerSyncBytes: number): Reading[] {
  const startMs = NOW_MS - 14 * DAY_MS - 20_000;
  let podSyncs = 0;
  return Array.from({ length: (14 * DAY_MS) / SCRAPE_MS }, (_, i) => {
    const uptimeMs = (i + 1) * SCRAPE_MS;
    const pods = Math.round(podsOn(uptimeMs / DAY_MS));
    podSyncs += Math.round((pods * SCRAPE_MS) / 75_000);
    const noise = Math.abs(Math.sin(i * i)) ** 4;
    const leakedBytes = podSyncs * leakPerSyncBytes;
    return {
      atMs: startMs + uptimeMs,
      processStartMs: startMs,
      rssBytes: Math.round((78 + 0.7 * pods + 6 * noise) * MIB + 2.2 * leakedBytes),
      liveHeapBytes: Math.round((9 + 0.2 * pods) * (1 + 0.25 * noise) * MIB + leakedBytes),
      stackBytes: 2 * MIB + pods * 40_000,
      goroutines: 145 + 6 * pods,
      openFds: 21,
      pods,
      containers: pods,
      podSyncs,
    };
  });
}

const withoutGo = (readings: Reading[]) =>
  readings.map((r) => ({ ...r, liveHeapBytes: null, stackBytes: null, goroutines: null }));

const LEAKING = twoWeeks(() => 30, 500);
const FILLING = twoWeeks((day) => 5 + 7.5 * day, 0);
const HISTORY_BY_NODE = {
  leaking: LEAKING,
  'leaking-without-go': withoutGo(LEAKING),
  'leaking-fixed-version': LEAKING,
  filling: FILLING,
  'filling-without-go': withoutGo(FILLING),
  stale: FILLING.slice(0, -1),
};

describe.skipIf(!HAS_PROMETHEUS)('the first check, with two weeks in Prometheus', () => {
  let api: ReplayCluster;
  let prometheus: TestPrometheus;

  beforeAll(async () => {
    const nodes = Object.keys(HISTORY_BY_NODE).map((name) => ({
      name,
      version: name.endsWith('fixed-version') ? 'v1.36.3' : 'v1.36.1',
      capacityBytes: 4 * GIB,
    }));
    const recorded = { name: 'recorded', recording: 'context-leak', stretch: 24 } as const;
    api = await startFaultyCluster({ nodes: [...nodes, recorded] });
    prometheus = await startPrometheus({
      stored: [
        ...Object.entries(HISTORY_BY_NODE).flatMap(([name, past]) => kubeletSeries(name, past)),
        ...kubeletSeries('recorded', api.history('recorded')),
        {
          metric: 'node_memory_working_set_bytes',
          labels: { job: 'kubelet', metrics_path: '/metrics/resource', node: 'leaking' },
          samples: [[NOW_MS - 10_000, 4 * GIB - AVAILABLE_BYTES]],
        },
        // All that kube-prometheus-stack keeps of cAdvisor's series.
        {
          metric: 'container_memory_working_set_bytes',
          labels: {
            job: 'kubelet',
            node: 'leaking-without-go',
            namespace: 'shop',
            pod: 'cart-0',
            container: 'app',
          },
          samples: [[NOW_MS - 10_000, 3 * GIB]],
        },
      ],
    });
  });
  afterAll(() => Promise.all([api.close(), prometheus.stop()]));

  async function check(name: string, env: object = { KUBELET_ACCESS: 'none' }) {
    const clock = 'KUBELET_ACCESS' in env ? CLOCK : SYSTEM_CLOCK;
    const settings = { KUBECONFIG: api.kubeconfig, PROMETHEUS_URL: prometheus.url, ...env };
    const clusters = await openClusters(loadConfig(settings), clock);
    const terminal = { clusters, catalogue: BUILT_IN_CATALOGUE, clock };
    const { report, readings } = await checkOnce(terminal, name);
    return { diagnosis: reportJson(report), history: readings };
  }

  test('finds a leak, forecasts it, and calls the known cause likely', async () => {
    const requestsBefore = api.requests.length;
    const { diagnosis, history } = await check('leaking');
    expect(diagnosis).toMatchObject({
      verdict: 'leak',
      leak: { id: 'pod-sync-context', unproven: true, site: null },
      nodeMemory: { availableBytes: AVAILABLE_BYTES },
    });
    expect((NOW_MS - history[0].atMs) / DAY_MS).toBeCloseTo(14, 0);

    const bytesPerSecond = (30 / 75) * 500 * 2.2;
    const trueSeconds = (AVAILABLE_BYTES - 100 * MIB) / bytesPerSecond;
    expect(diagnosis.forecast!.earliestSeconds).toBeLessThan(trueSeconds);
    expect(diagnosis.forecast!.latestSeconds).toBeGreaterThan(trueSeconds);

    expect(JSON.stringify(diagnosis.missing)).toContain('KUBELET_ACCESS=none');
    expect(JSON.stringify(diagnosis.advice)).toMatch(/capture leaking.*analyze/);
    const paths = api.requests.slice(requestsBefore).map(({ path }) => path);
    expect(paths.filter((path) => path.includes('/proxy'))).toEqual([]);
  });

  test('finds it where `go_*` is dropped', async () => {
    const { diagnosis } = await check('leaking-without-go');
    expect(diagnosis.verdict).toBe('leak');
    expect(diagnosis.forecast).not.toBeNull();
  });

  test("estimates the node's room where only pods are scraped, and says so", async () => {
    const { diagnosis } = await check('leaking-without-go');
    expect(diagnosis.nodeMemory.availableBytes).toBeLessThan(GIB - diagnosis.rssBytes);
    expect(diagnosis.forecast!.earliestSeconds).toBeGreaterThan(0);
    expect(diagnosis.severity).toBe('critical');
    expect(diagnosis.missing.map(({ code }) => code)).toContain('estimated-node-memory');
  });

  test('does not blame the known bug on a version that lacks it', async () => {
    const { diagnosis } = await check('leaking-fixed-version');
    expect(diagnosis).toMatchObject({ verdict: 'leak', leak: { id: 'unclassified' } });
  });

  test.each(['filling', 'filling-without-go'])('calls %s healthy', async (name) => {
    expect((await check(name)).diagnosis).toMatchObject({ verdict: 'healthy', forecast: null });
  });

  test('calls a kubelet with stale samples unknown', async () => {
    const { diagnosis } = await check('stale');
    expect(diagnosis.verdict).toBe('unknown');
    expect(diagnosis.summary).toContain('4 minutes old');
  });

  test('beside the proxy, adds a forecast to what the profile proves', async () => {
    const { diagnosis } = await check('recorded', {});
    expect(diagnosis.leak).toMatchObject({ id: 'pod-sync-context', profile: 'heap' });
    expect(diagnosis.forecast).not.toBeNull();
  });

  test('while Prometheus is down, carries on if it may use the proxy, and says so', async () => {
    const PROMETHEUS_URL = `http://127.0.0.1:${await freePort()}`;
    const { diagnosis } = await check('recorded', { PROMETHEUS_URL });
    expect(diagnosis).toMatchObject({ verdict: 'leak', forecast: null });
    expect(JSON.stringify(diagnosis.missing)).toMatch(/Prometheus at .* cannot be reached/);

    const blind = await check('recorded', { PROMETHEUS_URL, KUBELET_ACCESS: 'none' });
    expect(blind.diagnosis.verdict).toBe('unknown');
    expect(blind.diagnosis.summary).toContain('cannot be reached');
  });
});
