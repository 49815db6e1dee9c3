import type { Cgroup, NodeMemory } from '../../src/core/node/node-memory.ts';
import { DAY_MS, GIB, HOUR_MS, MIB, MINUTE_MS } from '../../src/core/node/units.ts';
import type { Random } from './random.ts';

// A model of everything on a node but its kubelet, for one week.

const WEEK_MS = 7 * DAY_MS;
const CAPACITY_BYTES = 32 * GIB;

export interface OtherLeak {
  readonly component: 'runtime' | 'pod' | 'unaccounted';
  readonly bytesAt: Course;
}

type Course = (atMs: number) => number;

/** A daily swing and random churn. One node in ten fills from empty, and one in five scales out. */
function podCount(random: Random): Course {
  const [usual, swing, phase] = [
    random.between(5, 100),
    random.between(0, 0.3),
    random.between(0, 1),
  ];
  const fillMs = random.chance(0.1) ? random.logBetween(HOUR_MS, 4 * DAY_MS) : 0;
  const scaleOut = random.chance(0.2) ? step(random, 0.5) : () => 1;
  return (atMs) => {
    const filled = fillMs === 0 ? 1 : Math.min(1, atMs / fillMs);
    const count = usual * filled * scaleOut(atMs) * (1 + swing * daily(atMs, phase));
    return Math.max(1, Math.round(count + random.normal()));
  };
}

function daily(atMs: number, phase: number): number {
  return Math.sin(2 * Math.PI * (atMs / DAY_MS + phase));
}

/** A factor that rises once, by up to this share. */
function step(random: Random, most: number): Course {
  const [fromMs, share] = [random.between(0, WEEK_MS), random.between(0, most)];
  return (atMs) => (atMs < fromMs ? 1 : 1 + share);
}

/** Work such as image pulls or a package update, which holds memory for a while. */
function bursts(random: Random, mostBytes: number): Course {
  const all = Array.from({ length: random.integer(0, 10) }, () => ({
    fromMs: random.between(0, WEEK_MS),
    lengthMs: random.logBetween(5 * MINUTE_MS, 6 * HOUR_MS),
    bytes: random.logBetween(mostBytes / 20, mostBytes),
  }));
  return (atMs) =>
    all.find(({ fromMs, lengthMs }) => atMs >= fromMs && atMs < fromMs + lengthMs)?.bytes ?? 0;
}

/** A daemon: it warms up, follows the day, takes up to two steps, and its collector makes it jitter. */
function daemon(random: Random, bytes: number, startMs: number): Course {
  const [cold, warmUpMs] = [
    random.between(0, 0.4),
    random.logBetween(10 * MINUTE_MS, 12 * HOUR_MS),
  ];
  const [swing, phase, jitter] = [
    random.between(0, 0.15),
    random.between(0, 1),
    random.between(0.02, 0.3),
  ];
  const steps = [step(random, 0.3), step(random, 0.3)].filter(() => random.chance(0.3));
  let wander = 0;
  return (atMs) => {
    wander = 0.95 * wander + 0.008 * random.normal();
    const warmth = 1 - cold * Math.exp((startMs - atMs) / warmUpMs);
    const level = steps.reduce((product, each) => product * each(atMs), bytes * warmth);
    return level * (1 + swing * daily(atMs, phase) + wander + random.between(0, jitter));
  };
}

/** Call it with rising times. Two healthy nodes in five do not report their runtime. */
export function syntheticHost(
  random: Random,
  leak: OtherLeak | null,
): (atMs: number) => NodeMemory {
  const podsAt = podCount(random);
  const bootMs = random.chance(0.3) ? -5 * MINUTE_MS : -random.between(0, 4 * WEEK_MS);
  const isReported = leak?.component === 'runtime' || random.chance(0.6);
  const [shimBytes, podBytes] = [random.between(3, 14) * MIB, random.logBetween(20, 150) * MIB];
  const containerd = daemon(random, random.logBetween(30, 200) * MIB, bootMs);
  const host = daemon(random, random.logBetween(100, 900) * MIB, bootMs);
  const [pulls, updates] = [bursts(random, 300 * MIB), bursts(random, GIB)];
  const agents = Array.from({ length: random.integer(3, 8) }, (_, at) => ({
    name: `kube-system/agent${at}-x7k2p`,
    bytesAt: daemon(random, random.logBetween(10, 600) * MIB, bootMs),
    perPod: random.chance(0.3) ? random.between(0, 1.5 * MIB) : 0,
  }));
  // Logs fill the cache until they are rotated.
  const [cacheBytes, rotationMs] = [
    random.logBetween(50, 1000) * MIB,
    random.logBetween(2 * HOUR_MS, WEEK_MS),
  ];
  const group = (name: string, bytes: number): Cgroup => ({
    name,
    bytes: 1.15 * bytes,
    anonymousBytes: bytes,
    startMs: bootMs,
  });

  return (atMs) => {
    const leaked = (component: OtherLeak['component']): number =>
      leak?.component === component ? leak.bytesAt(atMs) : 0;
    const count = podsAt(atMs);
    const pods = [
      ...agents.map(({ name, bytesAt, perPod }, at) =>
        group(name, bytesAt(atMs) + perPod * count + (at === 0 ? leaked('pod') : 0)),
      ),
      ...Array.from({ length: count }, (_, at) => group(`shop/web-${at}`, podBytes)),
    ].sort((a, b) => b.bytes - a.bytes);
    const runtime = group(
      'runtime',
      containerd(atMs) + shimBytes * pods.length + pulls(atMs) + leaked('runtime'),
    );
    const kubelet = group('kubelet', 80 * MIB);
    // The node's figure and its pods' are read some seconds apart.
    const skew = 0.005 * count * podBytes * random.normal();
    const rest = group('', host(atMs) + updates(atMs) + skew + leaked('unaccounted'));
    const all = [...pods, runtime, kubelet, rest];
    const workingSetBytes = all.reduce(
      (sum, { bytes }) => sum + bytes,
      cacheBytes * ((atMs / rotationMs) % 1),
    );
    return {
      workingSetBytes,
      availableBytes: Math.max(0, CAPACITY_BYTES - workingSetBytes),
      anonymousBytes: all.reduce((sum, { anonymousBytes = 0 }) => sum + anonymousBytes, 0),
      pods,
      system: isReported ? [kubelet, runtime] : [kubelet],
    };
  };
}
