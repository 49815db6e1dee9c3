import * as z from 'zod';
import { CulpritSchema, SignalSchema, SymptomSchema } from '../../node/symptom.ts';
import type { Signal } from '../components/spec.ts';
import { ceilingOf } from '../signals.ts';
import { FLEET, SPREAD } from '../thresholds.ts';
import type { Sample } from './member.ts';

const ProofSchema = z.object({
  symptom: SymptomSchema,
  culprit: CulpritSchema,
  /** On how many nodes profiles have shown it. */
  nodes: z.number(),
});
export type Proof = Readonly<z.infer<typeof ProofSchema>>;

/** A leak that many processes of one version have. */
export const SharedLeakSchema = z.object({
  pace: z.object({ per: z.enum(['days', 'syncs']), amount: z.number() }),
  /** A process without the leak is at this share of its ceiling. */
  usualShare: z.number(),
  version: z.string().nullable(),
  /** Null for every pool but `flatPools`. */
  pool: z.string().nullable(),
  flatPools: z.array(z.string()).readonly(),
  signal: SignalSchema,
  /** What RSS gains for each of the pace's days or syncs. */
  rssAmount: z.number(),
  /** How many nodes show it, and what the middle one gains in a day. */
  nodes: z.number(),
  perDay: z.number(),
  isWidespread: z.boolean(),
  /** Versions whose processes are old enough to show it, and do not. */
  freeVersions: z.array(z.string()).readonly(),
  /** Null where only the metrics show it. */
  proof: ProofSchema.nullable(),
});
export type SharedLeak = Readonly<z.infer<typeof SharedLeakSchema>>;

/** The size that a leak predicts for a process, by its pods and its age. */
export type LeakLine = Pick<SharedLeak, 'pace' | 'usualShare'>;

/** What a process holds beyond the usual, and what the leak would have added by now. */
export interface Excess {
  readonly actual: number;
  readonly predicted: number;
}

export function excessOf(sample: Sample, { pace, usualShare }: LeakLine, signal: Signal): Excess {
  return {
    actual: sample.value - usualShare * ceilingOf(signal, sample.load),
    predicted: pace.amount * sample[pace.per],
  };
}

/**
 * Where nearly every node that can show the leak does, a node has it unless its own size speaks
 * against that. Otherwise its size must speak for it.
 */
export function showsLeak(excess: Excess, signal: Signal, isWidespread: boolean): boolean {
  const { actual, predicted } = excess;
  if (isWidespread) {
    return (
      predicted >= signal.least && actual >= leastSign(predicted, signal) - scatterOf(signal) / 2
    );
  }
  const least = Math.max(predicted / SPREAD.alikeFactor, SPREAD.clearScatters * scatterOf(signal));
  return actual >= least && actual <= predicted * SPREAD.alikeFactor;
}

/** The least excess that is a sign of the leak. Nodes leak at different paces. */
function leastSign(predicted: number, signal: Signal): number {
  const alike = Math.min(predicted / SPREAD.alikeFactor, scatterOf(signal));
  return Math.max(alike, SPREAD.slowestShare * predicted);
}

/** The share that shows the leak, of those old enough to. NaN where too few are. */
export function prevalenceOf(samples: readonly Sample[], line: LeakLine, signal: Signal): number {
  const telling = samples
    .map((sample) => excessOf(sample, line, signal))
    .filter(({ predicted }) => predicted >= scatterOf(signal));
  if (telling.length < SPREAD.leastOldEnough) return Number.NaN;
  const showing = telling.filter(({ actual, predicted }) => actual >= leastSign(predicted, signal));
  return showing.length / telling.length;
}

/** By how much like nodes differ. */
export function scatterOf({ least }: Signal): number {
  return FLEET.leasts * least;
}
