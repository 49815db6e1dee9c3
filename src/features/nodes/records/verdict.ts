import { z } from 'zod';
import { type Diagnosis, type Leak, UNCLASSIFIED } from '../../../core/node/diagnosis.ts';
import type { StoredSummary, Summary, Symptom } from '../../../core/node/symptom.ts';
import { plainTitleOf } from '../../../core/words/summary.ts';
import { NumberOrNull, StoredProblem, TextOrNull } from '../../../platform/store/common-schemas.ts';
import { StoredComponent } from './survey.ts';

/**
 * A verdict's parts, as several kinds of record hold them. Each sentence is stored with its facts
 * beside it. Where those are absent, or of a kind that this release lacks, the sentence is shown.
 */

const Profile = z.enum(['heap', 'goroutine']);
export const StoredSignal = z.enum(['heap', 'goroutines', 'fds', 'rss']);
export const StoredCulprit = z.object({ site: z.string(), profile: Profile });

export const SymptomFacts = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('known-bug'),
    bug: z.object({ id: z.string(), title: z.string(), url: TextOrNull }),
    isLikely: z.boolean(),
  }),
  z.object({ kind: z.literal('objects'), object: z.string(), site: z.string() }),
  z.object({
    kind: z.literal('growth'),
    signal: StoredSignal,
    site: TextOrNull,
    isOutsideGo: z.boolean(),
    hadHeapProfile: z.boolean(),
    isLikely: z.boolean().optional(),
  }),
  z.object({ kind: z.literal('retained'), bytes: z.number() }),
  StoredCulprit.extend({ kind: z.enum(['site-growth', 'site-size']), amount: z.number() }),
  z.object({
    kind: z.literal('held-streams'),
    stream: z.enum(['attach', 'exec', 'log', 'port-forward']),
    count: z.number(),
  }),
  z.object({ kind: z.literal('size'), signal: StoredSignal, value: z.number() }),
  z.object({ kind: z.literal('stored'), text: z.string(), title: z.string() }),
]);

const SummaryFacts = z.discriminatedUnion('kind', [
  ...SymptomFacts.options,
  z.object({ kind: z.literal('no-sign'), basis: z.enum(['heap', 'metrics', 'goroutines']) }),
  z.object({
    kind: z.literal('unmeasured'),
    problem: StoredProblem.extend({ brief: z.string().optional() }),
  }),
]);

export function readSummary(text: string, facts: unknown): Summary {
  return SummaryFacts.safeParse(facts).data ?? storedWords(text);
}

export function storedWords(text: string, title = text): StoredSummary {
  return { kind: 'stored', text, title };
}

export const StoredFix = z.discriminatedUnion('status', [
  z.object({ id: z.string(), status: z.literal('verified'), syncs: z.number() }),
  z.object({ id: z.string(), status: z.literal('too-early'), waitSeconds: NumberOrNull }),
]);

export const StoredLeak = z.object({
  id: z.string(),
  title: z.string(),
  symptom: z.unknown().optional(),
  site: TextOrNull,
  bytes: NumberOrNull,
  profile: Profile.nullable(),
  url: TextOrNull,
  upgradeTo: TextOrNull,
  restartHelps: z.boolean().nullable(),
  cure: TextOrNull,
  unproven: z.literal(true).optional(),
  component: StoredComponent.optional(),
});
type StoredLeak = z.infer<typeof StoredLeak>;

/** `summary` is the sentence of the verdict that the leak is from, where that is at hand. */
export function readLeak({ title, symptom, ...leak }: StoredLeak, summary?: string | null): Leak {
  const { id, url, unproven } = leak;
  const fallback: Symptom =
    id === UNCLASSIFIED || unproven
      ? storedWords(summary ?? title, title)
      : { kind: 'known-bug', bug: { id, title, url }, isLikely: false };
  return { ...leak, symptom: SymptomFacts.safeParse(symptom).data ?? fallback };
}

export function writeLeak(leak: Leak): StoredLeak {
  return { ...leak, title: plainTitleOf(leak.symptom) };
}

/** What a node's last kubelet and its versions add to a verdict. Release c082136 has none of it. */
export const StoredBackground = z.object({
  earlierLeak: z
    .object({
      leak: StoredLeak,
      endedAtMs: z.number(),
      bytesPerDay: NumberOrNull,
      dueAtMs: NumberOrNull,
    })
    .optional(),
  unfixedOthers: z.array(StoredComponent).optional(),
  upgradeTo: TextOrNull.optional(),
  runtime: z.object({ name: z.string(), version: TextOrNull, upgradeTo: TextOrNull }).nullish(),
});
type StoredBackground = z.infer<typeof StoredBackground>;
type Background = Pick<Diagnosis, 'previousLeak' | 'unfixed' | 'upgradeTo' | 'runtime'>;

export function readBackground({
  earlierLeak: earlier,
  unfixedOthers: unfixed = [],
  upgradeTo = null,
  runtime = null,
}: StoredBackground): Background {
  const previousLeak = earlier
    ? { ...earlier, id: earlier.leak.id, leak: readLeak(earlier.leak) }
    : null;
  return { previousLeak, unfixed, upgradeTo, runtime };
}

export function writeBackground({
  previousLeak,
  unfixed,
  upgradeTo,
  runtime,
}: Background): StoredBackground {
  return {
    earlierLeak: previousLeak ? { ...previousLeak, leak: writeLeak(previousLeak.leak) } : undefined,
    unfixedOthers: unfixed.length > 0 ? [...unfixed] : undefined,
    upgradeTo: upgradeTo ?? undefined,
    runtime: runtime ?? undefined,
  };
}

/** For something that keeps only the title of a symptom. */
export function readTitled<T extends { title: string }>({
  title,
  ...rest
}: T): Omit<T, 'title'> & { symptom: Symptom } {
  return { ...rest, symptom: storedWords(title) };
}

export function writeTitled<T extends { symptom: Symptom }>({
  symptom,
  ...rest
}: T): Omit<T, 'symptom'> & { title: string } {
  return { ...rest, title: plainTitleOf(symptom) };
}
