import * as z from 'zod';
import type { Advice } from './advice.ts';
import type { Evidence, Missing } from './evidence.ts';
import { PROFILE_NAMES } from './profile.ts';
import { CulpritSchema, type Summary, SymptomSchema } from './symptom.ts';
import { ComponentSchema } from './target.ts';

/** Worst first. */
export const VERDICTS = ['leak', 'suspect', 'unknown', 'healthy'] as const;
export type Verdict = (typeof VERDICTS)[number];

export const SEVERITIES = ['none', 'low', 'high', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** The id of a leak that is not in the catalogue. */
export const UNCLASSIFIED = 'unclassified';

export const LeakSchema = z.object({
  /** A catalogue id, or `unclassified`. */
  id: z.string(),
  symptom: SymptomSchema,
  /** The function to blame; null without a profile. */
  site: z.string().nullable(),
  bytes: z.number().nullable(),
  /** Which profile shows the site. */
  profile: z.enum(PROFILE_NAMES).nullable(),
  /** The upstream report. */
  url: z.string().nullable(),
  /** The first fixed version, where the running one is known to be affected. */
  upgradeTo: z.string().nullable(),
  /** Null where nobody knows. When false, `cure` says what does. */
  restartHelps: z.boolean().nullable(),
  cure: z.string().nullable(),
  /** Present when `id` is only likely: the version and the pace fit, but no profile was seen. */
  unproven: z.literal(true).optional(),
  /** What leaks, unless it is the kubelet. */
  component: ComponentSchema.optional(),
});
export type Leak = Readonly<z.infer<typeof LeakSchema>>;

/** A leak that a restart freed, and that is not shown to be fixed. */
const PreviousLeakSchema = z.object({
  id: z.string(),
  leak: LeakSchema,
  endedAtMs: z.number(),
  /** How fast RSS grew before; null if that is not known. */
  bytesPerDay: z.number().nullable(),
  /** When evictions could start at that rate, with any forecast's margin. Null without the rate or the room. */
  dueAtMs: z.number().nullable(),
});
export type PreviousLeak = Readonly<z.infer<typeof PreviousLeakSchema>>;

const GrowthSchema = z.object({ of: z.enum(['rss', 'leak']), bytesPerDay: z.number() });
export type Growth = Readonly<z.infer<typeof GrowthSchema>>;

/** When the node reaches its own eviction threshold, counted from `observedAt`. */
const ForecastSchema = z.object({
  earliestSeconds: z.number(),
  latestSeconds: z.number(),
  /** The RSS at which that happens. */
  evictionRssBytes: z.number(),
});
export type Forecast = Readonly<z.infer<typeof ForecastSchema>>;

/** Whether this process has done enough pod syncs to show that it lacks the leak `id`. */
const FixProofSchema = z.discriminatedUnion('status', [
  z.object({ id: z.string(), status: z.literal('verified'), syncs: z.number() }),
  z.object({ id: z.string(), status: z.literal('too-early'), waitSeconds: z.number().nullable() }),
]);
export type FixProof = Readonly<z.infer<typeof FixProofSchema>>;

const ProfileFindingSchema = z.object({
  verdict: z.enum(['leak', 'suspect']),
  symptom: SymptomSchema,
  culprit: CulpritSchema.optional(),
  /** How much has leaked. */
  bytes: z.number().optional(),
  /** When the growth that was measured began. Absent if it dates from the process's start. */
  sinceMs: z.number().optional(),
  /** It has not yet grown further than a cache can. */
  isMarginal: z.boolean().optional(),
});
export type ProfileFinding = Readonly<z.infer<typeof ProfileFindingSchema>>;

/** Metrics cannot see what a profile does, so this stands until the next profile or a restart. */
const ProfileVerdictSchema = z.object({
  atMs: z.number(),
  processStartMs: z.number().nullable(),
  /** Null if the profiles showed nothing wrong. */
  finding: ProfileFindingSchema.nullable(),
  /** Whether they showed that a slight rise in the metrics belongs to no function. */
  clearedRise: z.boolean(),
  fix: FixProofSchema.nullable(),
});
export type ProfileVerdict = Readonly<z.infer<typeof ProfileVerdictSchema>>;

/** One of the many kinds of fact that are only ever worded. A record is checked for its kind alone. */
function fact<T extends { kind: string }>(): z.ZodType<T> {
  return z.custom<T>((value) => typeof (value as Partial<T> | null)?.kind === 'string');
}

/** The verdict on one component of one node, with its reasons. */
export const DiagnosisSchema = z.object({
  component: ComponentSchema,
  /** Empty for files that name no node. */
  node: z.string(),
  /** Older than the report's for a component whose figures come from an earlier account. */
  observedAt: z.string().nullable(),
  version: z.string().nullable(),
  rssBytes: z.number().nullable(),
  pods: z.number().nullable(),
  verdict: z.enum(VERDICTS),
  severity: z.enum(SEVERITIES),
  summary: fact<Summary>(),
  /** Null unless the verdict is `leak`. */
  leak: LeakSchema.nullable(),
  /** The median RSS of the same component on other nodes with about as many pods. */
  peerRssBytes: z.number().nullable(),
  /** How fast RSS grows, or without history how fast the leak itself has since the start. */
  growth: GrowthSchema.nullable(),
  forecast: ForecastSchema.nullable(),
  /** The earliest that the forecast allows. Null too where the node's free memory is not known. */
  evictionAtMs: z.number().nullable(),
  fix: FixProofSchema.nullable(),
  previousLeak: PreviousLeakSchema.nullable(),
  /** The first version without the known leaks of this one; null if it has none with a fix. */
  upgradeTo: z.string().nullable(),
  /** Most telling first: a short message shows only the first few. */
  evidence: z.array(fact<Evidence>()).readonly(),
  /** Most important first. */
  advice: z.array(fact<Advice>()).readonly(),
  missing: z.array(fact<Missing>()).readonly(),
  /** What this process's latest profiles showed, now or earlier. The next verdict starts from it. */
  lastProfiled: ProfileVerdictSchema.nullable(),
});
export type Diagnosis = Readonly<z.infer<typeof DiagnosisSchema>>;

export function severityRank(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}

export function worseOf(a: Severity, b: Severity): Severity {
  return severityRank(a) >= severityRank(b) ? a : b;
}
