import type { Reading } from '../../src/model/reading.ts';
import { DAY_MS, HOUR_MS, KIB, MIB, MINUTE_MS } from '../../src/model/units.ts';
import type { Noise } from './noise.ts';
import { type Random, seededRandom } from './random.ts';

export const WEEK_MS = 7 * DAY_MS;
export const SWEEP_MS = 5 * MINUTE_MS;
export const WEEK_START_MS = Date.UTC(2026, 0, 5);

export interface SyntheticLeak {
  readonly kind: 'heap' | 'goroutines' | 'outside-go';
  readonly rssBytesPerDay: number;
  /** From the start of the week. */
  readonly onsetMs: number;
}

export interface Week {
  readonly readings: readonly Reading[];
  readonly leak: SyntheticLeak | null;
}

/** What happens to one node in its week. Times count from the start of the week. */
interface Plan {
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
  readonly starts: readonly number[];
  readonly steps: readonly { readonly atMs: number; readonly factor: number }[];
  readonly gaps: readonly { readonly atMs: number; readonly lengthMs: number }[];
}

/** A week of sweeps of one kubelet, the same for the same seed. docs/verdicts.md has the model. */
export function syntheticWeek(seed: number, leaks: boolean, noise: Noise): Week {
  const random = seededRandom(2 * seed + Number(leaks));
  const leak = leaks ? planLeak(random) : null;
  return { readings: simulate(planWeek(random, leak), leak, random, noise), leak };
}

function planLeak(random: Random): SyntheticLeak {
  const kinds = ['heap', 'heap', 'heap', 'goroutines', 'outside-go'] as const;
  return {
    kind: kinds[random.integer(0, kinds.length - 1)] ?? 'heap',
    rssBytesPerDay: 20 * MIB * 25 ** random.between(0, 1),
    onsetMs: random.chance(0.5) ? 0 : random.between(0, 3 * DAY_MS),
  };
}

function planWeek(random: Random, leak: SyntheticLeak | null): Plan {
  const some = <T>(most: number, make: (atMs: number) => T): T[] =>
    Array.from({ length: random.integer(0, most) }, () => make(random.between(0, WEEK_MS)));
  // A restart frees a leak, so the clock on finding one would start again.
  const restarts = some(2, (atMs) => atMs).filter((atMs) => atMs < (leak?.onsetMs ?? Infinity));
  return {
    pods: random.between(5, 100),
    podSwing: random.between(0, 0.3),
    memorySwing: random.between(0, 0.1),
    phases: [random.between(0, 2 * Math.PI), random.between(0, 2 * Math.PI)],
    churn: random.between(0, 0.1),
    fillMs: random.chance(0.1) ? random.between(HOUR_MS, WEEK_MS) : 0,
    containersPerPod: random.between(1, 2),
    podWeight: random.between(1, 2.5),
    warmUpMs: random.between(2 * MINUTE_MS, 2 * HOUR_MS),
    starts: [random.chance(0.5) ? -MINUTE_MS : -10 * DAY_MS, ...restarts].sort((a, b) => a - b),
    steps: some(2, (atMs) => ({
      atMs,
      factor: 1 + random.between(0, 0.3) * (random.chance(0.8) ? 1 : -1),
    })),
    gaps: some(3, (atMs) => ({ atMs, lengthMs: random.between(0, 8 * HOUR_MS) })),
  };
}

function simulate(plan: Plan, leak: SyntheticLeak | null, random: Random, noise: Noise): Reading[] {
  const readings: Reading[] = [];
  let [churn, wander, heldPods, noiseAt] = [0, 0, 0, 0];
  for (let atMs = 0; atMs <= WEEK_MS; atMs += SWEEP_MS) {
    // Both are of unit variance, and forget in about two and four hours.
    churn = 0.96 * churn + 0.28 * random.normal();
    wander = 0.98 * wander + 0.2 * random.normal();
    noiseAt = random.chance(0.25) ? random.integer(0, 9999) : noiseAt + 1;
    const daily = (phase: number): number => Math.sin((2 * Math.PI * atMs) / DAY_MS + phase);
    const filled = Math.min(1, (atMs + 1) / plan.fillMs);
    const pods = Math.round(
      Math.max(
        2,
        plan.pods * filled * (1 + plan.podSwing * daily(plan.phases[0]) + plan.churn * churn),
      ),
    );
    // Go returns memory to the system some time after the pods have gone.
    heldPods = Math.max(pods, 0.92 * heldPods + 0.08 * pods);
    if (plan.gaps.some((gap) => atMs >= gap.atMs && atMs < gap.atMs + gap.lengthMs)) continue;

    const startMs = plan.starts.findLast((start) => start < atMs) ?? 0;
    const level =
      plan.steps.reduce(
        (product, step) => (step.atMs <= atMs ? product * step.factor : product),
        1,
      ) *
      (1 - 0.15 * Math.exp((startMs - atMs) / plan.warmUpMs)) *
      (1 + plan.memorySwing * daily(plan.phases[1]));
    const leaked = leakedBy(leak, atMs);
    const { heap, goroutines, fds, rss } = noise.healthy[noiseAt % noise.healthy.length];
    const leakNoise = noise.leaked[noiseAt % noise.leaked.length];
    const load = pods * plan.podWeight;
    readings.push({
      atMs: WEEK_START_MS + atMs,
      processStartMs: WEEK_START_MS + Math.round(startMs),
      rssBytes:
        (78 + 0.6 * heldPods * plan.podWeight) * MIB * level * (1 + 0.02 * wander) * rss +
        leaked.rss * leakNoise.rss,
      liveHeapBytes: (9 + 0.22 * load) * MIB * level * heap + leaked.heap * leakNoise.heap,
      stackBytes: (2.5 + 0.03 * load) * MIB * level + leaked.goroutines * 70 * KIB,
      goroutines: Math.round((145 + 6 * load) * level * goroutines + leaked.goroutines),
      openFds: Math.round(21 * level * fds + leaked.goroutines),
      pods,
      containers: Math.round(pods * plan.containersPerPod),
      podSyncs: Math.round(((atMs - startMs) * plan.pods) / 75_000),
    });
  }
  return readings;
}

/** In the proportions of the two recorded leaks. */
function leakedBy(
  leak: SyntheticLeak | null,
  atMs: number,
): { rss: number; heap: number; goroutines: number } {
  const rss = leak ? (Math.max(0, atMs - leak.onsetMs) / DAY_MS) * leak.rssBytesPerDay : 0;
  if (leak?.kind === 'goroutines') return { rss, heap: rss / 12, goroutines: rss / (120 * KIB) };
  return { rss, heap: leak?.kind === 'heap' ? rss / 2 : 0, goroutines: 0 };
}
