import { type NodeInfo, toNodeInfo } from '../../src/core/node/node.ts';
import type { Reading } from '../../src/core/node/reading.ts';
import { DAY_MS, GIB, HOUR_MS, MIB } from '../../src/core/node/units.ts';
import type { Noise } from './noise.ts';
import { type Random, seededRandom } from './random.ts';
import {
  HARMLESS_SHAPES,
  LEAK_KINDS,
  type Shape,
  cache,
  courseOf,
  extraOf,
  leaking,
} from './shapes.ts';
import { planNode, simulate } from './synthetic-node.ts';

/** One node of a fleet. Its first reading is at time 0. */
export interface FleetNode {
  readonly node: NodeInfo;
  readonly ageMs: number;
  readonly readingAt: (atMs: number) => Reading;
  /** For a node with the context leak: what has leaked, and what is left, at one of its readings. */
  readonly contextBytes?: (reading: Reading) => number;
  readonly availableBytes?: (reading: Reading) => number;
}

/** Nodes that were made alike. */
export interface Pool {
  readonly label: string | null;
  readonly capacityBytes: number;
  readonly version: string;
  /** What its DaemonSets and scrapers cost the kubelet, as a multiple of the recorded size. */
  readonly level: number;
  readonly podWeight: number;
  readonly pods: readonly [fewest: number, most: number];
  readonly agesMs: readonly [youngest: number, oldest: number];
  /** The scheduler has had longer to fill the older nodes. */
  readonly fillsWithAge: boolean;
}

function planPool(random: Random, at: number, oldestMs: number): Pool {
  const most = random.between(20, 100);
  return {
    label: `pool-${at}`,
    capacityBytes: random.pick([4, 8, 16, 64]) * GIB,
    version: 'v1.35.4',
    level: random.logBetween(1, 2),
    podWeight: random.between(1, 2.5),
    pods: [random.between(5, most), most],
    agesMs: [0, oldestMs],
    fillsWithAge: random.chance(0.2),
  };
}

interface Making {
  readonly name: string;
  readonly pool: Pool;
  readonly shapeFor: (pods: number) => Shape;
}

export function makeNode(
  { name, pool, shapeFor }: Making,
  random: Random,
  noise: Noise,
): FleetNode {
  const [youngestMs, oldestMs] = pool.agesMs;
  const [seniority, chance] = [random.between(0, 1), random.between(0, 1)];
  const ageMs = youngestMs + seniority * (oldestMs - youngestMs);
  const fullness = pool.fillsWithAge ? 0.8 * seniority + 0.2 * chance : chance;
  const pods = pool.pods[0] + fullness * (pool.pods[1] - pool.pods[0]);
  const plan = {
    ...planNode(random, shapeFor(pods), 1),
    pods,
    fillMs: 0,
    podWeight: pool.podWeight * random.between(0.8, 1.2),
    starts: [-ageMs],
    steps: [{ atMs: -Infinity, level: pool.level * random.between(0.85, 1.15) }],
  };
  const node = toNodeInfo({
    metadata: {
      name,
      uid: name,
      labels: pool.label ? { 'karpenter.sh/nodepool': pool.label } : {},
    },
    status: {
      capacity: { memory: String(pool.capacityBytes) },
      conditions: [{ type: 'Ready', status: 'True' }],
    },
  });
  const readingAt = simulate(plan, random, noise);
  return { node: { ...node, kubeletVersion: pool.version }, ageMs, readingAt };
}

/** 100 nodes in one to four pools, up to between 4 and 30 days old. All have one leak. */
export function leakingFleet(seed: number, noise: Noise): FleetNode[] {
  const random = seededRandom(2 * seed);
  const oldestMs = random.logBetween(4 * DAY_MS, 30 * DAY_MS);
  const pools = Array.from({ length: random.integer(1, 4) }, (_, at) =>
    planPool(random, at, oldestMs),
  );
  const [kind, least] = [random.pick(LEAK_KINDS), random.logBetween(20 * MIB, 500 * MIB)];
  // All leak at much the same pace, or each by its pods, or each at a pace of its own.
  const paceFor = random.pick([
    () => least * random.between(1, 1.5),
    (pods: number) => least * Math.max(1, pods / 10) * random.between(1, 1.5),
    () => random.logBetween(20 * MIB, 500 * MIB),
  ]);
  const shapeFor = (pods: number): Shape =>
    leaking(kind, courseOf({ rssBytesPerDay: paceFor(pods), onsetMs: -oldestMs }));
  return Array.from({ length: 100 }, (_, at) =>
    makeNode({ name: `node-${at}`, pool: random.pick(pools), shapeFor }, random, noise),
  );
}

/**
 * 10 to 300 nodes in two to five pools, which differ in age, size, pods and version. In one fleet
 * of three, neither a label nor a size tells the pools apart. In one of four, a cache fills.
 */
export function healthyFleet(seed: number, noise: Noise): FleetNode[] {
  const random = seededRandom(2 * seed + 1);
  const isUnlabelled = random.chance(1 / 3);
  const pools = Array.from({ length: random.integer(2, 5) }, (_, at): Pool => {
    const oldestMs = random.logBetween(6 * HOUR_MS, 60 * DAY_MS);
    return {
      ...planPool(random, at, oldestMs),
      ...(isUnlabelled && { label: null, capacityBytes: 16 * GIB }),
      version: random.pick(['v1.35.4', 'v1.35.4', 'v1.36.3']),
      level: random.logBetween(1, 4),
      agesMs: [random.chance(0.5) ? 0 : oldestMs * random.between(0.5, 1), oldestMs],
    };
  });
  // A cache looks like a leak in a pool that is too young to have filled it.
  const soonestMs = Math.min(...pools.map(({ agesMs }) => agesMs[1])) / 3;
  const shape = random.chance(0.25)
    ? cache(random, Math.min(3 * DAY_MS, soonestMs))
    : HARMLESS_SHAPES.plain();
  return Array.from({ length: Math.round(random.logBetween(10, 300)) }, (_, at) => {
    const making = { name: `node-${at}`, pool: random.pick(pools), shapeFor: () => shape };
    return makeNode(making, random, noise);
  });
}

/** The kubelet's default threshold. */
export const EVICTION_BYTES = 100 * MIB;

/** Up to two weeks old, on an affected version. Pods leave them from 16 MiB to 4 GiB of room. */
export function contextLeakFleet(seed: number, size: number, noise: Noise): FleetNode[] {
  const random = seededRandom(seed);
  const pools = Array.from({ length: 5 }, (_, at) => ({
    ...planPool(random, at, 14 * DAY_MS),
    capacityBytes: (at + 1) * 8 * GIB,
    version: 'v1.36.1',
  }));
  return Array.from({ length: size }, (_, at) => {
    // A sync leaks 150 bytes for a pod without a volume, and 500 for one with.
    const bytesPerSync = random.between(300, 500);
    const shapeFor = (pods: number): Shape => ({
      extraAt: (atMs, startMs) => extraOf((2 * bytesPerSync * pods * (atMs - startMs)) / 75_000),
    });
    const made = makeNode(
      { name: `node-${at}`, pool: random.pick(pools), shapeFor },
      random,
      noise,
    );
    const leakedBytes = ({ podSyncs }: Reading): number => bytesPerSync * (podSyncs ?? 0);
    const roomBytes = random.logBetween(16 * MIB, 4 * GIB);
    const atFirst = leakedBytes(made.readingAt(0));
    return {
      ...made,
      contextBytes: leakedBytes,
      availableBytes: (reading) =>
        EVICTION_BYTES + roomBytes - 2 * (leakedBytes(reading) - atFirst),
    };
  });
}
