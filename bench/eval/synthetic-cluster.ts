import type { NodeMemory } from '../../src/core/node/node-memory.ts';
import type { NodeInfo } from '../../src/core/node/node.ts';
import type { Profile } from '../../src/core/node/profile.ts';
import type { Reading } from '../../src/core/node/reading.ts';
import { loadConfig } from '../../src/platform/config/config.ts';
import type { Cluster, Source } from '../../src/platform/kube/cluster.ts';
import { type Clock, SYSTEM_CLOCK } from '../../src/platform/system/clock.ts';
import type { FleetNode } from './synthetic-fleet.ts';
import { FIRST_SWEEP_MS, SWEEP_MS } from './synthetic-node.ts';
import { goroutinesOf, heapWithContexts } from './synthetic-profiles.ts';

const [DEFAULTS] = loadConfig({}).clusters;

/** A fleet behind the ports that sweeps and scans use. Its time moves only when it is told to. */
export interface SyntheticCluster {
  readonly cluster: Cluster;
  readonly clock: Clock;
  advance(): void;
  /** Null for a node whose free memory is not modelled. */
  availableBytes(node: string): number | null;
}

export function syntheticCluster(fleet: readonly FleetNode[]): SyntheticCluster {
  let atMs = 0;
  const byName = new Map(fleet.map((each) => [each.node.name, each]));
  const readAll = (): Map<string, Reading> =>
    new Map(fleet.map(({ node, readingAt }) => [node.name, readingAt(atMs)]));
  let readings = readAll();
  const readingOf = (name: string): Reading => readings.get(name)!;
  const availableBytes = (name: string): number | null =>
    byName.get(name)?.availableBytes?.(readingOf(name)) ?? null;
  const memoryOf = ({ name }: NodeInfo): NodeMemory | null => {
    const bytes = availableBytes(name);
    if (bytes === null) return null;
    return { availableBytes: Math.max(0, bytes), workingSetBytes: null, pods: [], system: [] };
  };
  const profilesOf = ({ name }: NodeInfo): Record<'heap' | 'goroutines', Profile> => ({
    heap: heapWithContexts(byName.get(name)?.contextBytes?.(readingOf(name)) ?? 0),
    goroutines: goroutinesOf(readingOf(name).pods ?? 0),
  });
  const kubelet: Source = {
    lagMs: 0,
    reading: ({ name }) => Promise.resolve(readingOf(name)),
    async readings(nodes, each) {
      for (const node of nodes) each(node, { ok: true, value: readingOf(node.name) });
    },
    survey: (node) => Promise.resolve({ memory: memoryOf(node) }),
    measure(node) {
      const measured = { reading: readingOf(node.name), memory: memoryOf(node), config: null };
      return Promise.resolve({ parts: { ...measured, ...profilesOf(node) }, gaps: [], raw: {} });
    },
    history: () => Promise.resolve({ readings: [] }),
    config: () => Promise.resolve(null),
  };
  const list = (): Promise<NodeInfo[]> => Promise.resolve(fleet.map(({ node }) => node));
  const get = (name: string): Promise<NodeInfo | null> =>
    Promise.resolve(byName.get(name)?.node ?? null);
  const nodes = { list, recent: list, get, getWhole: get };
  return {
    cluster: { name: 'synthetic', config: DEFAULTS, nodes, source: kubelet },
    clock: { ...SYSTEM_CLOCK, nowMs: () => FIRST_SWEEP_MS + atMs },
    advance() {
      atMs += SWEEP_MS;
      readings = readAll();
    },
    availableBytes,
  };
}
