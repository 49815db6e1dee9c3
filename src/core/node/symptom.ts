import * as z from 'zod';
import type { FileSummary } from './file-note.ts';
import type { Problem } from './problem.ts';
import { PROFILE_NAMES } from './profile.ts';

/** A measure in which a leak shows. */
export const SignalSchema = z.enum(['heap', 'goroutines', 'fds', 'rss']);
export type SignalName = z.infer<typeof SignalSchema>;

/** A catalogue entry, as far as a sentence needs it. */
const KnownBugSchema = z.object({ id: z.string(), title: z.string(), url: z.string().nullable() });
export type KnownBug = Readonly<z.infer<typeof KnownBugSchema>>;

/** A function to blame, and the profile that shows it. */
export const CulpritSchema = z.object({ site: z.string(), profile: z.enum(PROFILE_NAMES) });
export type Culprit = Readonly<z.infer<typeof CulpritSchema>>;

/** What is wrong with a process that is leaking or suspect. An `amount` is bytes or goroutines. */
export const SymptomSchema = z.discriminatedUnion('kind', [
  /** `isLikely` when the version and the pace of growth fit, but no profile was seen. */
  z.object({ kind: z.literal('known-bug'), bug: KnownBugSchema, isLikely: z.boolean() }),
  /** The objects of a known bug pile up, but another function makes them. */
  z.object({ kind: z.literal('objects'), object: z.string(), site: z.string() }),
  z.object({
    kind: z.literal('growth'),
    signal: SignalSchema,
    site: z.string().nullable(),
    isOutsideGo: z.boolean(),
    hadHeapProfile: z.boolean(),
    /** The site is the one that other nodes' profiles blame. */
    isLikely: z.boolean().optional(),
  }),
  CulpritSchema.extend({ kind: z.enum(['site-growth', 'site-size']), amount: z.number() }),
  /** A client opens streams to the kubelet and does not close them. */
  z.object({
    kind: z.literal('held-streams'),
    stream: z.enum(['attach', 'exec', 'log', 'port-forward']),
    count: z.number(),
  }),
  z.object({ kind: z.literal('size'), signal: SignalSchema, value: z.number() }),
  /** RSS rose by this much, and has stopped. */
  z.object({ kind: z.literal('retained'), bytes: z.number() }),
  /** From a record that kept a sentence and not its facts. `title` is the same as a phrase for lists. */
  z.object({ kind: z.literal('quoted'), text: z.string(), title: z.string() }),
]);
export type Symptom = Readonly<z.infer<typeof SymptomSchema>>;

/** What a verdict comes down to. */
export type Summary =
  | Symptom
  | FileSummary
  /** `basis` is the best evidence that there was. */
  | { readonly kind: 'no-sign'; readonly basis: 'heap' | 'metrics' | 'goroutines' }
  | { readonly kind: 'unmeasured'; readonly problem: Problem }
  | { readonly kind: 'nothing-measured'; readonly noun: string }
  /** The profile has no code of `project`, which the component belongs to. */
  | { readonly kind: 'other-program'; readonly noun: string; readonly project: string };

export function isSymptom(summary: Summary): summary is Symptom {
  return !['no-sign', 'unmeasured', 'nothing-measured', 'other-program'].includes(summary.kind);
}
