import { addReading } from '../../src/core/diagnosis/history.ts';
import type { Reading } from '../../src/core/node/reading.ts';
import { EMPTY_SNAPSHOT, type Snapshot } from '../../src/core/node/snapshot.ts';
import { DAY_MS, GIB, HOUR_MS, MIB } from '../../src/core/node/units.ts';
import { judge, type Rating } from './classifier.ts';
import type { Noise } from './noise.ts';
import { type Random, seededRandom } from './random.ts';
import { HARMLESS_SHAPES, LEAK_KINDS, WEEK_MS, leaking, leakingUnevenly } from './shapes.ts';
import { FIRST_SWEEP_MS, type Plan, SWEEP_MS, planNode, simulate } from './synthetic-node.ts';

const HEALTHY_WEEKS = 4;

/** One kubelet's life, the same for the same seed. */
export interface Life {
  readonly plan: Plan;
  readonly random: Random;
  readonly judgedFromMs: number;
  readonly endMs: number;
  /** Hourly, as in a large cluster, or at every sweep, as in a small one. */
  readonly judgedEveryMs: number;
}

/** One node in eleven is in a small cluster. Eleven shares no factor with the number of shapes. */
function cadenceOf(seed: number): number {
  return seed % 11 === 0 ? SWEEP_MS : HOUR_MS;
}

export function healthyLife(seed: number): Life & { readonly shape: string } {
  const random = seededRandom(4 * seed);
  const shapes = Object.entries(HARMLESS_SHAPES);
  const [shape, make] = shapes[seed % shapes.length];
  const plan = planNode(random, make(random), HEALTHY_WEEKS);
  const endMs = HEALTHY_WEEKS * WEEK_MS;
  return { shape, plan, random, judgedFromMs: 0, endMs, judgedEveryMs: cadenceOf(seed) };
}

/** It is judged for two days from the leak's onset. */
export function leakingLife(seed: number): Life & { readonly rssBytesPerDay: number } {
  const random = seededRandom(4 * seed + 1);
  const leak = {
    kind: random.pick(LEAK_KINDS),
    rssBytesPerDay: random.logBetween(20 * MIB, 500 * MIB),
    onsetMs: random.chance(0.5) ? 0 : random.between(0, 3 * DAY_MS),
  };
  const plan = planNode(random, leaking(leak), 1);
  // A restart frees a leak, so the clock on finding one would start again.
  const starts = plan.starts.filter((atMs) => atMs < leak.onsetMs);
  return {
    rssBytesPerDay: leak.rssBytesPerDay,
    plan: { ...plan, starts },
    random,
    judgedFromMs: leak.onsetMs,
    endMs: leak.onsetMs + 2 * DAY_MS + 1,
    judgedEveryMs: cadenceOf(seed),
  };
}

/** It is judged from its third day to its seventh. */
export function unevenLeakLife(seed: number): Life {
  const random = seededRandom(-seed - 1);
  const rssBytesPerDay = random.logBetween(20 * MIB, 500 * MIB);
  const plan = planNode(
    random,
    leakingUnevenly(random, random.pick(LEAK_KINDS), rssBytesPerDay),
    1,
  );
  return {
    plan: { ...plan, starts: plan.starts.slice(0, 1) },
    random,
    judgedFromMs: 2 * DAY_MS,
    endMs: WEEK_MS,
    judgedEveryMs: HOUR_MS,
  };
}

/** 100 MiB a day, freed every night. It is judged on its seventh day. */
export function nightlyLeakLife(seed: number): Life {
  const random = seededRandom(4 * seed + 2);
  const shape = leaking({ kind: random.pick(LEAK_KINDS), rssBytesPerDay: 100 * MIB, onsetMs: 0 });
  const plan = planNode(random, { ...shape, restartsNightly: true }, 1);
  return { plan, random, judgedFromMs: 6 * DAY_MS, endMs: WEEK_MS, judgedEveryMs: HOUR_MS };
}

/** 1 GiB in one to five days, and then no more. It is judged on its fourteenth day. */
export function stoppedLeakLife(seed: number): Life {
  const random = seededRandom(4 * seed + 3);
  const days = random.between(1, 5);
  const leak = { rssBytesPerDay: GIB / days, onsetMs: DAY_MS, endMs: (1 + days) * DAY_MS };
  const plan = planNode(random, leaking({ ...leak, kind: random.pick(LEAK_KINDS) }), 2);
  return {
    plan: { ...plan, starts: plan.starts.slice(0, 1) },
    random,
    judgedFromMs: 13 * DAY_MS,
    endMs: 2 * WEEK_MS,
    judgedEveryMs: HOUR_MS,
  };
}

export interface Judged extends Rating {
  readonly atMs: number;
  /** Whether the process's shape has so far only risen. */
  readonly isFirstRise: boolean;
}

/** A small node, half used, on which a false alarm would most easily be urgent. */
const NODE: Snapshot = {
  ...EMPTY_SNAPSHOT,
  memory: { availableBytes: GIB, workingSetBytes: GIB, pods: [], system: [] },
};

/** Stores each sweep as the bot does, and gives the verdicts from the metrics alone. */
export function judgeLife(life: Life, noise: Noise): Judged[] {
  const { plan, random, judgedFromMs, endMs, judgedEveryMs } = life;
  const readingAt = simulate(plan, random, noise);
  const verdicts: Judged[] = [];
  let history: Reading[] = [];
  for (let atMs = 0; atMs < endMs; atMs += SWEEP_MS) {
    const reading = readingAt(atMs);
    if (plan.gaps.some((gap) => atMs >= gap.atMs && atMs < gap.atMs + gap.lengthMs)) continue;
    history = addReading(history, reading);
    if (atMs % judgedEveryMs !== 0 || atMs < judgedFromMs) continue;
    const snapshot = { ...NODE, reading, observedAtMs: reading.atMs };
    const watchedMs = reading.atMs - Math.max(FIRST_SWEEP_MS, reading.processStartMs ?? 0);
    const isFirstRise = watchedMs < (plan.shape.firstRiseMs ?? 0);
    const { verdict, severity } = judge(snapshot, history);
    verdicts.push({ atMs, verdict, severity, isFirstRise });
  }
  return verdicts;
}
