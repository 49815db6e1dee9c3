import { BUILT_IN_CATALOGUE as catalogue } from '../../src/core/diagnosis/catalogue.ts';
import { KUBELET_SPEC as spec } from '../../src/core/diagnosis/components/kubelet.ts';
import { diagnose } from '../../src/core/diagnosis/diagnose.ts';
import { addReading } from '../../src/core/diagnosis/history.ts';
import { addAccount } from '../../src/core/diagnosis/node/accounts.ts';
import { diagnoseNode } from '../../src/core/diagnosis/node/diagnose-node.ts';
import type { Peers } from '../../src/core/diagnosis/peers.ts';
import type { Account } from '../../src/core/node/account.ts';
import type { Diagnosis } from '../../src/core/node/diagnosis.ts';
import { toAccount } from '../../src/core/node/divide-memory.ts';
import type { Reading } from '../../src/core/node/reading.ts';
import { EMPTY_SNAPSHOT } from '../../src/core/node/snapshot.ts';
import { COMPONENT_IDS as components } from '../../src/core/node/target.ts';
import { DAY_MS, GIB, HOUR_MS, MIB } from '../../src/core/node/units.ts';
import { peersAmong } from '../../src/features/sweep/rules/cluster-peers.ts';
import type { Noise } from './noise.ts';
import { type Random, seededRandom } from './random.ts';
import { courseOf, HARMLESS_SHAPES, LEAK_KINDS, leaking, type Shape, WEEK_MS } from './shapes.ts';
import { EVICTION_BYTES } from './synthetic-fleet.ts';
import { type OtherLeak, syntheticHost } from './synthetic-host.ts';
import { type Plan, planNode, simulate, SWEEP_MS } from './synthetic-node.ts';

/** The verdicts on what is being watched, at one time. Times count from the first sweep. */
export interface Judged {
  readonly atMs: number;
  readonly verdicts: readonly Diagnosis[];
  /** Whether the node's own forecast pages. A synthetic kubelet has no accounts to make one from. */
  readonly isFilling?: boolean;
}

/** One node's life, the same for the same seed. It is judged only as far as it is read. */
export interface Life {
  readonly name: string;
  readonly judged: Iterable<Judged>;
}

/** A leak, and the room that its node had for it. */
export interface Course {
  readonly name: string;
  readonly onsetMs: number;
  readonly bytesPerDay: number;
  readonly roomBytes: number;
  readonly isNightly: boolean;
  /** What it would hold if nothing restarted. */
  readonly bytesAt: (atMs: number) => number;
}

export type LeakingLife = Life & { readonly course: Course };

export interface Setting {
  readonly noise: Noise;
  /** Whether it has 20 healthy peers, of the same pool and with the same caches and cycles. */
  readonly hasPeers?: boolean;
  /** The pace of a steady leak, in place of a mix of leaks. */
  readonly bytesPerDay?: number;
  /** A kubelet that was healthy when last judged is judged only this often. */
  readonly calmEveryMs?: number;
}

const HEALTHY_WEEKS = 4;
const PEERS = 20;
const PATTERNS = ['steady', 'steady', 'uneven', 'behind a nightly restart'] as const;

function planCourse(random: Random, name: string, pace?: number): Course {
  const bytesPerDay = pace ?? random.logBetween(20 * MIB, 500 * MIB);
  const onsetMs = random.chance(0.5) ? 0 : random.between(0, 3 * DAY_MS);
  const leak = { rssBytesPerDay: bytesPerDay, onsetMs, isUneven: name === 'uneven' };
  return {
    name,
    onsetMs,
    bytesPerDay,
    roomBytes: random.logBetween(16 * MIB, 4 * GIB),
    isNightly: name === 'behind a nightly restart',
    bytesAt: courseOf(leak, random),
  };
}

/** On a node of 2 GiB that is half free at first, where a false alarm is easily urgent. */
export function healthyKubelet(seed: number, setting: Setting): Life {
  const random = seededRandom(4 * seed);
  const shapes = Object.entries(HARMLESS_SHAPES);
  const [name, make] = shapes[seed % shapes.length];
  const plan = planNode(random, make(random), HEALTHY_WEEKS);
  let firstBytes: number | undefined;
  const availableAt = (_: number, { rssBytes }: Reading): number =>
    GIB - rssBytes + (firstBytes ??= rssBytes);
  const world = { plan, peerShape: plan.shape, availableAt, capacityBytes: 2 * GIB, seed };
  return { name, judged: judgeKubelet(world, random, setting) };
}

export function leakingKubelet(seed: number, setting: Setting): LeakingLife {
  const random = seededRandom(4 * seed + 1);
  const name = setting.bytesPerDay ? 'steady' : PATTERNS[seed % PATTERNS.length];
  const course = planCourse(random, name, setting.bytesPerDay);
  const shape = {
    ...leaking(random.pick(LEAK_KINDS), course.bytesAt),
    restartsNightly: course.isNightly,
  };
  const planned = planNode(random, shape, 5);
  // Any other restart would free the leak, and the clock on finding it would start again.
  const starts = planned.starts.filter((atMs) => course.isNightly || atMs < course.onsetMs);
  const availableAt = (atMs: number): number =>
    EVICTION_BYTES +
    course.roomBytes -
    shape.extraAt(atMs, starts.findLast((each) => each < atMs) ?? 0).rss;
  const world = {
    plan: { ...planned, starts },
    peerShape: HARMLESS_SHAPES.plain(),
    availableAt,
    capacityBytes: 16 * GIB,
    seed,
  };
  return { name, course, judged: judgeKubelet(world, random, setting, course.onsetMs) };
}

interface World {
  readonly seed: number;
  readonly plan: Plan;
  readonly peerShape: Shape;
  readonly capacityBytes: number;
  readonly availableAt: (atMs: number, reading: Reading) => number;
}

/** Stores each sweep as the bot does, and judges from the metrics alone. */
function* judgeKubelet(
  world: World,
  random: Random,
  setting: Setting,
  fromMs = 0,
): Generator<Judged> {
  const { plan, seed, capacityBytes } = world;
  const readingAt = simulate(plan, random, setting.noise);
  const peersAt = setting.hasPeers ? peersOf(world, setting.noise) : () => null;
  // One node in eleven is in a small cluster. Eleven shares no factor with the number of shapes.
  const everyMs = seed % 11 === 0 ? SWEEP_MS : HOUR_MS;
  const { calmEveryMs = everyMs } = setting;
  let isCalm = true;
  let history: Reading[] = [];
  let peers: Peers | null = null;
  for (let atMs = 0; atMs < fromMs + HEALTHY_WEEKS * WEEK_MS; atMs += SWEEP_MS) {
    const reading = readingAt(atMs);
    if (atMs % HOUR_MS === 0) peers = peersAt(atMs);
    if (plan.gaps.some((gap) => atMs >= gap.atMs && atMs < gap.atMs + gap.lengthMs)) continue;
    history = addReading(history, reading);
    if (atMs % (isCalm ? calmEveryMs : everyMs) !== 0 || atMs < fromMs) continue;
    const availableBytes = Math.max(0, world.availableAt(atMs, reading));
    const memory = {
      availableBytes,
      workingSetBytes: capacityBytes - availableBytes,
      pods: [],
      system: [],
    };
    const snapshot = { ...EMPTY_SNAPSHOT, memory, reading, observedAtMs: reading.atMs };
    const diagnosis = diagnose({ spec, snapshot, history, peers, catalogue });
    isCalm = diagnosis.verdict === 'healthy';
    yield { atMs, verdicts: [diagnosis] };
  }
}

function peersOf({ seed, plan, peerShape }: World, noise: Noise): (atMs: number) => Peers {
  const random = seededRandom(4 * seed + 2);
  const readers = Array.from({ length: PEERS }, () => {
    const podWeight = plan.podWeight * random.between(0.8, 1.2);
    return simulate({ ...planNode(random, peerShape, HEALTHY_WEEKS), podWeight }, random, noise);
  });
  return (atMs) =>
    peersAmong(
      spec,
      catalogue,
      readers.map((read, at) => ({
        name: `peer-${at}`,
        version: null,
        pool: '',
        leak: null,
        reading: read(atMs),
      })),
    );
}

/** The runtime, the system pods and the host of one node, for a week. */
export function healthyOthers(seed: number): Life {
  return { name: 'all', judged: judgeOthers(seededRandom(seed), null, WEEK_MS) };
}

const OTHERS = ['runtime', 'pod', 'unaccounted'] as const;

/** None is behind a nightly restart: only the kubelet is given those. */
export function leakingOther(seed: number, { bytesPerDay }: Setting): LeakingLife {
  const random = seededRandom(-seed - 1);
  const name = OTHERS[seed % OTHERS.length];
  const course = planCourse(
    random,
    !bytesPerDay && seed % 4 === 0 ? 'uneven' : 'steady',
    bytesPerDay,
  );
  return {
    name,
    course,
    judged: judgeOthers(random, { ...course, component: name }, course.onsetMs + 4 * WEEK_MS),
  };
}

/** Surveys hourly. With a leak, only the verdicts on its component count. */
function* judgeOthers(
  random: Random,
  leak: (OtherLeak & Course) | null,
  endMs: number,
): Generator<Judged> {
  const memoryAt = syntheticHost(random, leak);
  let accounts: readonly Account[] = [];
  for (let atMs = 0; atMs < endMs; atMs += HOUR_MS) {
    const usual = memoryAt(atMs);
    const memory = leak
      ? {
          ...usual,
          availableBytes: Math.max(0, EVICTION_BYTES + leak.roomBytes - leak.bytesAt(atMs)),
        }
      : usual;
    const snapshot = { ...EMPTY_SNAPSHOT, observedAtMs: atMs, memory };
    accounts = addAccount(accounts, toAccount(snapshot)!);
    if (atMs < (leak?.onsetMs ?? 0)) continue;
    const node = {
      accounts,
      incidents: [],
      siblings: {},
      components: leak ? [leak.component] : components,
    };
    const report = diagnoseNode({ ...node, spec, snapshot, catalogue });
    const [, ...others] = report.components;
    const isFilling = report.problems.some(
      ({ code, severity }) => code === 'filling' && severity === 'high',
    );
    const isWatched = ({ component }: Diagnosis): boolean =>
      leak?.component !== 'pod' || !!component.name?.includes('agent0');
    yield { atMs, verdicts: others.filter(isWatched), isFilling };
  }
}
