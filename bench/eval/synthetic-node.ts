import type { Reading } from '../../src/core/node/reading.ts';
import { DAY_MS, HOUR_MS, MIB, MINUTE_MS } from '../../src/core/node/units.ts';
import type { Noise } from './noise.ts';
import type { Random } from './random.ts';
import { type Shape, WEEK_MS } from './shapes.ts';

export const SWEEP_MS = 5 * MINUTE_MS;
export const FIRST_SWEEP_MS = Date.UTC(2026, 0, 5);

/** What happens to one node. Times count from the first sweep. */
export interface Plan {
  readonly shape: Shape;
  readonly pods: number;
  readonly podSwing: number;
  /** A daily swing of memory that the pod count does not show. */
  readonly memorySwing: number;
  readonly phases: readonly [pods: number, memory: number];
  readonly churn: number;
  /** How long the node takes to fill up from empty; 0 if it starts full. */
  readonly fillMs: number;
  readonly containersPerPod: number;
  /** What a pod costs, as a multiple of the recorded ones. */
  readonly podWeight: number;
  readonly warmUpMs: number;
  /** How often RSS drops by up to 15%, to come back within about an hour. */
  readonly dipsPerDay: number;
  /** RSS stays where it is until it is off by this share. */
  readonly stickiness: number;
  readonly starts: readonly number[];
  /** From each of these on, every signal is at this multiple of its usual level. */
  readonly steps: readonly { readonly atMs: number; readonly level: number }[];
  readonly gaps: readonly { readonly atMs: number; readonly lengthMs: number }[];
}

/** README.md describes the model. */
export function planNode(random: Random, shape: Shape, weeks: number): Plan {
  const times = (mostEachWeek: number): number[] =>
    Array.from({ length: weeks }, (_, week) =>
      Array.from(
        { length: random.integer(0, mostEachWeek) },
        () => (week + random.between(0, 1)) * WEEK_MS,
      ),
    )
      .flat()
      .sort((a, b) => a - b);
  const nightMs = random.between(-DAY_MS, 0);
  const starts = shape.restartsNightly
    ? Array.from({ length: 7 * weeks + 1 }, (_, day) => nightMs + day * DAY_MS)
    : [
        random.chance(0.5) ? -MINUTE_MS : -10 * DAY_MS,
        ...times(2).filter(() => random.chance(1 / weeks)),
      ];
  let level = 1;
  return {
    shape,
    pods: random.between(5, 100),
    podSwing: random.between(0, 0.3),
    memorySwing: random.between(0, 0.1),
    phases: [random.between(0, 2 * Math.PI), random.between(0, 2 * Math.PI)],
    churn: random.between(0, 0.1),
    fillMs: random.chance(0.1) ? random.between(HOUR_MS, WEEK_MS) : 0,
    containersPerPod: random.between(1, 2),
    podWeight: random.between(1, 2.5),
    warmUpMs: random.between(2 * MINUTE_MS, 2 * HOUR_MS),
    dipsPerDay: random.chance(0.5) ? random.between(0, 4) : 0,
    stickiness: random.chance(0.5) ? random.between(0, 0.05) : 0,
    starts,
    steps: times(2).map((atMs) => {
      // Steps that only ever went up would be a leak.
      const isUp = level < 1.3 && random.chance(0.8);
      level *= 1 + random.between(0, 0.3) * (isUp ? 1 : -1);
      return { atMs, level };
    }),
    gaps: times(3).map((atMs) => ({ atMs, lengthMs: random.between(0, 8 * HOUR_MS) })),
  };
}

/** Gives the node's reading at each sweep in turn. */
export function simulate(plan: Plan, random: Random, noise: Noise): (atMs: number) => Reading {
  let [churn, wander, heldPods] = [random.normal(), random.normal(), 0];
  let [dip, rssBytes] = [0, 0];
  let noiseAt = random.integer(0, 9999);
  return (atMs) => {
    // Both are of unit variance, and forget in about two and four hours.
    churn = 0.96 * churn + 0.28 * random.normal();
    wander = 0.98 * wander + 0.2 * random.normal();
    noiseAt = random.chance(0.25) ? random.integer(0, 9999) : noiseAt + 1;
    const pods = podsAt(plan, atMs, churn);
    // Go returns memory to the system some time after the pods have gone.
    heldPods = Math.max(pods, 0.92 * heldPods + 0.08 * pods);

    const startMs = plan.starts.findLast((start) => start < atMs) ?? 0;
    const level =
      (plan.steps.findLast((step) => step.atMs <= atMs)?.level ?? 1) *
      (1 - 0.15 * Math.exp((startMs - atMs) / plan.warmUpMs)) *
      (1 + plan.memorySwing * daily(atMs, plan.phases[1]));
    const extra = plan.shape.extraAt(atMs, startMs);
    const { heap, goroutines, fds, rss } = noise.healthy[noiseAt % noise.healthy.length];
    const extraNoise = noise.leaked[noiseAt % noise.leaked.length];
    const load = pods * plan.podWeight;
    dip = random.chance((plan.dipsPerDay * SWEEP_MS) / DAY_MS)
      ? random.between(0, 0.15)
      : 0.85 * dip;
    const own = (78 + 0.6 * heldPods * plan.podWeight) * MIB * level * (1 + 0.02 * wander) * rss;
    const wanted = (own + extra.rss * extraNoise.rss) * (1 - dip);
    if (Math.abs(wanted - rssBytes) > plan.stickiness * wanted) rssBytes = wanted;
    return {
      atMs: FIRST_SWEEP_MS + atMs,
      processStartMs: FIRST_SWEEP_MS + Math.round(startMs),
      rssBytes,
      liveHeapBytes: (9 + 0.22 * load) * MIB * level * heap + extra.heap * extraNoise.heap,
      stackBytes: (2.5 + 0.03 * load) * MIB * level + extra.stacks,
      goroutines: Math.round((145 + 6 * load) * level * goroutines + extra.goroutines),
      openFds: Math.round(21 * level * fds + extra.fds),
      pods,
      containers: Math.round(pods * plan.containersPerPod),
      podSyncs: syncsOf(plan.pods, atMs - startMs),
    };
  };
}

/** A real pod syncs every 60 to 90 seconds. */
export function syncsOf(pods: number, ageMs: number): number {
  return Math.round((ageMs * pods) / 75_000);
}

function podsAt(plan: Plan, atMs: number, churn: number): number {
  const filled = Math.min(1, (atMs + 1) / plan.fillMs);
  const dip = atMs % WEEK_MS >= 5 * DAY_MS ? (plan.shape.weekendDip ?? 0) : 0;
  const swing = plan.podSwing * daily(atMs, plan.phases[0]) + plan.churn * churn;
  return Math.round(Math.max(2, plan.pods * filled * (1 - dip) * (1 + swing)));
}

function daily(atMs: number, phase: number): number {
  return Math.sin((2 * Math.PI * atMs) / DAY_MS + phase);
}
