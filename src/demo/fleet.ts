import type { Reading } from '../core/node/reading.ts';
import { DAY_MS, GIB, MIB } from '../core/node/units.ts';
import type { NodeChange, NodeSpec, ReplayCluster } from './cluster/replay-cluster.ts';
import type { Scene } from './page/protocol.ts';

/** The recorded pods synced about 75 times as often as real ones, so this restores a real pace. */
const STRETCH = 75;
const LEAKY_VERSION = 'v1.36.1';
const CAPACITY_BYTES = 4 * GIB;
const HOST_BYTES = 600 * MIB;

function shopPods(totalBytes: number): Record<string, number> {
  const shares = { checkout: 0.45, search: 0.3, cart: 0.15, images: 0.1 };
  return Object.fromEntries(
    Object.entries(shares).map(([name, share]) => [
      `shop/${name}-0`,
      Math.round(share * totalBytes),
    ]),
  );
}

export function demoFleet(nowMs: number): NodeSpec[] {
  const recorded = (name: string, spec: NodeChange): NodeSpec => ({
    name,
    uid: `uid-${name}`,
    stretch: STRETCH,
    version: 'v1.36.3',
    createdAtMs: nowMs - 20 * DAY_MS,
    labels: { pool: 'batch' },
    ...spec,
  });
  const node = (name: string, { availableBytes = 1.6 * GIB, ...spec }: NodeChange): NodeSpec =>
    recorded(name, {
      capacityBytes: CAPACITY_BYTES,
      availableBytes,
      podBytes: shopPods(CAPACITY_BYTES - availableBytes - HOST_BYTES),
      labels: { pool: 'web' },
      ...spec,
    });
  const leaking = { recording: 'context-leak', version: LEAKY_VERSION } as const;
  // Its node has lost the label since it was scheduled, so a restarted kubelet would reject it.
  const misplaced = {
    metadata: { namespace: 'shop', name: 'ledger-0' },
    spec: { nodeSelector: { disk: 'ssd' } },
  };
  const rejected = {
    ...misplaced,
    status: { phase: 'Failed', reason: 'NodeAffinity', conditions: [] },
  };
  const others = Array.from({ length: 69 }, () => ({}));
  return [
    node('node-1', { ...leaking, availableBytes: 290 * MIB }),
    node('node-2', { recording: 'healthy-busy' }),
    node('node-3', { recording: 'healthy-filling', availableBytes: 900 * MIB }),
    node('node-4', { failure: 'down', ready: false }),
    node('node-5', {
      ...leaking,
      snapshot: 2,
      pods: [misplaced, ...others],
      afterRestart: { pods: [rejected, ...others] },
    }),
    node('node-6', { recording: 'held-log-streams', labels: { pool: 'batch' } }),
    // Half a minute after its eviction, which is stretched less, so that it is still recent.
    recorded('node-7', { recording: 'evictions/pod', snapshot: -3, stretch: 10 }),
    node('node-8', { failure: 'profiling-off' }),
    node('node-9', { ...leaking, snapshot: 2, availableBytes: 700 * MIB }),
    node('node-10', { recording: 'runtime-exec-leak', availableBytes: 330 * MIB }),
    recorded('node-11', {
      recording: 'evictions/host',
      snapshot: -6,
      unitBytes: { 'backup-agent': 600 * MIB },
    }),
    recorded('node-12', {
      recording: 'evictions/workloads',
      snapshot: -5,
      config: { evictionHard: { 'memory.available': '140Mi' } },
    }),
  ];
}

/** What sweeps would have stored by now. node-1 lived through its recording once before. */
export function demoHistory(cluster: ReplayCluster, name: string, nowMs: number): Reading[] {
  const history = cluster.history(name);
  const startMs = history[0]?.processStartMs;
  if (name !== 'node-1' || !startMs) return history;
  const lifeMs = nowMs - startMs;
  const before = history.map((reading) => ({
    ...reading,
    atMs: reading.atMs - lifeMs,
    processStartMs: startMs - lifeMs,
  }));
  return [...before, ...history];
}

export const REPLAYED_SCENE: Scene = {
  realCluster: null,
  suggestions: [
    { text: 'node-1', note: 'a known leak' },
    { text: 'node-2', note: 'healthy' },
    { text: 'node-3', note: 'filling up with pods' },
    { text: 'node-4', note: 'unreachable' },
    { text: 'node-5', note: 'a restart would kill a pod' },
    { text: 'node-6', note: 'leaking goroutines' },
    { text: 'node-7', note: 'an eviction, and its cause' },
    { text: 'node-10', note: 'containerd leaks' },
    { text: 'inspect node-11', note: 'a look inside the node' },
    { text: 'node-12', note: 'on its way to evictions' },
    { text: 'db2-0', note: "a pod's name" },
    { text: 'ndoe-1', note: 'a typo' },
    { text: 'all', note: 'the fleet, worst first' },
    { text: 'plan for 3 weeks', note: 'who lasts until the upgrade' },
    { text: 'auto-restart pod-sync-context for 3 weeks', note: 'a standing approval' },
    { text: 'digest now', note: 'the digest' },
    { text: 'history', note: 'the audit trail' },
    { text: 'help', note: 'every command' },
  ],
};

export function realScene(context: string): Scene {
  const suggestions = REPLAYED_SCENE.suggestions.filter(
    ({ text }) => !/-\d+$|^auto-restart/.test(text),
  );
  return { realCluster: context, suggestions: [{ text: '', note: 'pick a node' }, ...suggestions] };
}
