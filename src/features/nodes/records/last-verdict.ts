import { z } from 'zod';
import { SPECS } from '../../../core/diagnosis/components/components.ts';
import { componentOf } from '../../../core/diagnosis/components/spec.ts';
import type {
  Diagnosis,
  Leak,
  ProfileFinding,
  ProfileVerdict,
} from '../../../core/node/diagnosis.ts';
import type { Note, StoredNote } from '../../../core/node/evidence.ts';
import { wordDiagnosis } from '../../../core/words/diagnosis-json.ts';
import {
  NumberOrNull,
  StoredSeverity,
  StoredVerdict,
  TextOrNull,
} from '../../../platform/store/common-schemas.ts';
import type { Written } from '../../../platform/store/kind.ts';
import type { LastVerdict } from '../rules/node-history.ts';
import { readProblems, StoredComponent, StoredStatement, unlessEmpty } from './survey.ts';
import {
  readBackground,
  readLeak,
  readSummary,
  StoredBackground,
  StoredCulprit,
  StoredFix,
  StoredLeak,
  storedWords,
  SymptomFacts,
  writeBackground,
  writeLeak,
} from './verdict.ts';

const Notes = z.array(z.object({ code: z.string(), text: z.string() }));

const StoredOwnDiagnosis = StoredBackground.extend({
  cluster: TextOrNull,
  node: TextOrNull,
  component: z.string().optional(),
  observedAt: TextOrNull,
  kubeletVersion: TextOrNull,
  rssBytes: NumberOrNull,
  verdict: StoredVerdict,
  severity: StoredSeverity,
  summary: z.string(),
  summaryFacts: z.unknown().optional(),
  leak: StoredLeak.nullable(),
  pods: NumberOrNull,
  peerRssBytes: NumberOrNull,
  nodeMemory: z.object({
    capacityBytes: NumberOrNull,
    availableBytes: NumberOrNull,
    pressure: z.boolean().nullable(),
    topUsers: z.array(z.object({ name: z.string(), bytes: z.number() })),
  }),
  growth: z.object({ of: z.enum(['rss', 'leak']), bytesPerDay: z.number() }).nullable(),
  forecast: z
    .object({
      earliestSeconds: z.number(),
      latestSeconds: z.number(),
      evictionRssBytes: z.number(),
    })
    .nullable(),
  fix: StoredFix.nullable(),
  evidence: Notes,
  advice: Notes,
  missing: Notes,
  componentFacts: StoredComponent.optional(),
});

const StoredDiagnosis = StoredOwnDiagnosis.extend({
  problemFacts: z.array(z.unknown()).optional(),
  otherVerdicts: z.array(StoredOwnDiagnosis).optional(),
  account: StoredStatement.nullish(),
});
type StoredDiagnosis = z.infer<typeof StoredDiagnosis>;

const ProfileFacts = z.object({
  atMs: z.number(),
  processStartMs: NumberOrNull,
  finding: z
    .object({
      verdict: z.enum(['leak', 'suspect']),
      symptom: SymptomFacts,
      culprit: StoredCulprit.optional(),
      bytes: z.number().optional(),
      sinceMs: z.number().optional(),
      isMarginal: z.boolean().optional(),
    })
    .nullable(),
  clearedRise: z.boolean(),
  fix: StoredFix.nullable(),
});

export const StoredLastVerdict = z.object({
  diagnosis: StoredDiagnosis,
  atMs: z.number(),
  processStartMs: NumberOrNull,
  /** These two are all that release c082136 keeps of `lastProfiled`. */
  fromProfiles: z.boolean(),
  clearedAtMs: z.number().optional(),
  lastProfiled: z.unknown().optional(),
});
type Stored = z.infer<typeof StoredLastVerdict>;

export function readLastVerdict(stored: Stored): LastVerdict {
  const diagnosis = readDiagnosis(stored.diagnosis);
  const lastProfiled =
    ProfileFacts.safeParse(stored.lastProfiled).data ?? inferProfiled(stored, diagnosis.leak);
  const { atMs, processStartMs } = stored;
  return { diagnosis: { ...diagnosis, lastProfiled }, atMs, processStartMs };
}

function readDiagnosis(stored: StoredDiagnosis): Diagnosis {
  const { kubeletVersion, componentFacts, summaryFacts, problemFacts, otherVerdicts, ...rest } =
    stored;
  const notes = (list: readonly Note[]): StoredNote[] =>
    list.map((note) => ({ kind: 'stored', ...note }));
  return {
    ...rest,
    ...readBackground(stored),
    component: componentFacts ?? componentOf(SPECS.kubelet),
    version: kubeletVersion,
    summary: readSummary(rest.summary, summaryFacts),
    leak: rest.leak && readLeak(rest.leak, rest.summary),
    evidence: notes(rest.evidence),
    advice: notes(rest.advice),
    missing: notes(rest.missing),
    lastProfiled: null,
    nodeProblems: readProblems(problemFacts),
    others: (otherVerdicts ?? []).map(readDiagnosis),
    account: rest.account ?? null,
  };
}

function writeDiagnosis(diagnosis: Diagnosis): Written<StoredDiagnosis> {
  const { component, summary, leak, nodeProblems, others } = diagnosis;
  const { nodeProblems: _, others: __, ...words } = wordDiagnosis(diagnosis);
  return {
    ...words,
    ...writeBackground(diagnosis),
    componentFacts: component.id === 'kubelet' ? undefined : component,
    summaryFacts: summary,
    leak: leak && writeLeak(leak),
    problemFacts: unlessEmpty(nodeProblems),
    otherVerdicts: unlessEmpty(others.map((other) => writeDiagnosis(other))),
  };
}

/** From a record without `lastProfiled`. When the profiles were taken is not known, only by when. */
function inferProfiled(stored: Stored, leak: Leak | null): ProfileVerdict | null {
  const { diagnosis, atMs, processStartMs, fromProfiles, clearedAtMs } = stored;
  const { fix } = diagnosis;
  if (!fromProfiles && !fix && clearedAtMs === undefined) return null;
  return {
    atMs: clearedAtMs ?? atMs,
    processStartMs,
    finding: fromProfiles ? inferFinding(stored, leak) : null,
    clearedRise: clearedAtMs !== undefined,
    fix,
  };
}

function inferFinding(
  { diagnosis, processStartMs }: Stored,
  leak: Leak | null,
): ProfileFinding | null {
  const { verdict, summary, growth } = diagnosis;
  if (!leak) return verdict === 'suspect' ? { verdict, symptom: storedWords(summary) } : null;
  const { symptom, site, profile, bytes } = leak;
  return {
    verdict: 'leak',
    symptom,
    culprit: site && profile ? { site, profile } : undefined,
    bytes: bytes ?? undefined,
    sinceMs: growth?.of === 'leak' ? undefined : (processStartMs ?? 0),
  };
}

export function writeLastVerdict(last: LastVerdict): Written<Stored> {
  const { diagnosis, atMs, processStartMs } = last;
  const { lastProfiled } = diagnosis;
  return {
    diagnosis: writeDiagnosis(diagnosis),
    atMs,
    processStartMs,
    fromProfiles: lastProfiled?.finding?.verdict === diagnosis.verdict,
    clearedAtMs: lastProfiled?.clearedRise ? lastProfiled.atMs : undefined,
    lastProfiled,
  };
}
