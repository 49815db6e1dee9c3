import { z } from 'zod';
import { ACCOUNT_PARTS } from '../../../core/node/account.ts';
import type { Advice } from '../../../core/node/advice.ts';
import type { Evidence, Missing } from '../../../core/node/evidence.ts';
import { STATUSES } from '../../../core/node/report.ts';
import type { Summary } from '../../../core/node/symptom.ts';
import { COMPONENT_IDS } from '../../../core/node/target.ts';
import {
  NumberOrNull,
  StoredSeverity,
  StoredVerdict,
  TextOrNull,
} from '../../../platform/store/common-schemas.ts';

// A report and its parts, as every kind of record holds them: the facts, as they are in memory.

export const StoredComponent = z.object({
  id: z.enum(COMPONENT_IDS),
  noun: z.string(),
  name: z.string().optional(),
  family: z.string().optional(),
});

const Profile = z.enum(['heap', 'goroutine']);
export const StoredSignal = z.enum(['heap', 'goroutines', 'fds', 'rss']);
export const StoredCulprit = z.object({ site: z.string(), profile: Profile });

export const StoredSymptom = z.discriminatedUnion('kind', [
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
  z.object({ kind: z.literal('quoted'), text: z.string(), title: z.string() }),
]);

export const StoredFix = z.discriminatedUnion('status', [
  z.object({ id: z.string(), status: z.literal('verified'), syncs: z.number() }),
  z.object({ id: z.string(), status: z.literal('too-early'), waitSeconds: NumberOrNull }),
]);

export const StoredStatement = z.object({
  observedAt: z.string(),
  usedBytes: z.number(),
  changeSeconds: NumberOrNull,
  parts: z.array(
    z.object({ part: z.enum(ACCOUNT_PARTS), bytes: z.number(), changeBytes: NumberOrNull }),
  ),
  rest: z.object({ anonymousBytes: z.number(), cacheBytes: z.number() }).nullable(),
});

const Problem = z.object({ severity: StoredSeverity.exclude(['none']) });

export const StoredNodeProblem = z.discriminatedUnion('code', [
  Problem.extend({ code: z.literal('runtime-down'), runtime: TextOrNull, isReported: z.boolean() }),
  Problem.extend({ code: z.literal('not-ready'), reason: TextOrNull, forMs: NumberOrNull }),
  Problem.extend({
    code: z.literal('memory-pressure'),
    holder: z
      .object({
        part: z.enum(['kubelet', 'runtime', 'pod', 'pods', 'rest']),
        name: TextOrNull,
        bytes: z.number(),
      })
      .nullable(),
  }),
  Problem.extend({ code: z.enum(['disk-pressure', 'pid-pressure']) }),
  Problem.extend({
    code: z.literal('pods-evicted'),
    count: z.number(),
    pods: z.array(z.string()),
    isUndated: z.boolean().optional(),
  }),
  Problem.extend({
    code: z.literal('oom-killed'),
    cause: z.enum(['own-limit', 'node', 'unclear']),
    pod: z.string(),
    count: z.number(),
    limitBytes: NumberOrNull,
    restarts: z.number(),
  }),
]);

export const StoredLeak = z.object({
  id: z.string(),
  symptom: StoredSymptom,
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

/** One of many kinds of fact that are only ever worded, so that its kind is all there is to check. */
function fact<T extends { kind: string }>(): z.ZodType<T> {
  return z.custom<T>((value) => typeof (value as Partial<T> | null)?.kind === 'string');
}

export const StoredProfileVerdict = z.object({
  atMs: z.number(),
  processStartMs: NumberOrNull,
  finding: z
    .object({
      verdict: z.enum(['leak', 'suspect']),
      symptom: StoredSymptom,
      culprit: StoredCulprit.optional(),
      bytes: z.number().optional(),
      sinceMs: z.number().optional(),
      isMarginal: z.boolean().optional(),
    })
    .nullable(),
  clearedRise: z.boolean(),
  fix: StoredFix.nullable(),
});

const StoredComponentBrief = z.object({
  component: StoredComponent,
  node: z.string(),
  observedAt: TextOrNull,
  version: TextOrNull,
  rssBytes: NumberOrNull,
  pods: NumberOrNull,
  verdict: StoredVerdict,
  severity: StoredSeverity,
  summary: fact<Summary>(),
  leak: StoredLeak.nullable(),
  growth: z.object({ of: z.enum(['rss', 'leak']), bytesPerDay: z.number() }).nullable(),
  evictionAtMs: NumberOrNull,
  fix: StoredFix.nullable(),
  previousLeak: z
    .object({
      id: z.string(),
      leak: StoredLeak,
      endedAtMs: z.number(),
      bytesPerDay: NumberOrNull,
      dueAtMs: NumberOrNull,
    })
    .nullable(),
  upgradeTo: TextOrNull,
  lastProfiled: StoredProfileVerdict.nullable(),
});

const StoredDiagnosis = StoredComponentBrief.extend({
  peerRssBytes: NumberOrNull,
  forecast: z
    .object({
      earliestSeconds: z.number(),
      latestSeconds: z.number(),
      evictionRssBytes: z.number(),
    })
    .nullable(),
  evidence: z.array(fact<Evidence>()),
  advice: z.array(fact<Advice>()),
  missing: z.array(fact<Missing>()),
});

export const StoredBrief = z.object({
  cluster: z.string(),
  node: z.string(),
  observedAt: TextOrNull,
  status: z.enum(STATUSES),
  problems: z.array(StoredNodeProblem),
  runtime: z.object({ name: z.string(), version: TextOrNull, upgradeTo: TextOrNull }).nullable(),
  components: z.tuple([StoredComponentBrief], StoredComponentBrief),
});

export const StoredReport = StoredBrief.extend({
  memory: z.object({
    capacityBytes: NumberOrNull,
    availableBytes: NumberOrNull,
    pressure: z.boolean().nullable(),
    topUsers: z.array(z.object({ name: z.string(), bytes: z.number() })),
  }),
  account: StoredStatement.nullable(),
  components: z.tuple([StoredDiagnosis], StoredDiagnosis),
});

export const StoredCase = z.object({
  component: StoredComponent,
  state: z.enum(['suspected', 'leaking', 'freed', 'fixed']),
  isShowing: z.boolean(),
  causes: z.array(z.string()),
  peak: StoredSeverity,
  suspectedAtMs: NumberOrNull,
  restartedAtMs: NumberOrNull,
  restartFails: z.boolean(),
  patienceMs: z.number(),
  healthySinceMs: NumberOrNull,
  fixedBy: z.enum(['proof', 'time']).nullable(),
  last: z
    .object({
      leak: StoredLeak,
      version: TextOrNull,
      rssBytes: z.number(),
      goroutines: NumberOrNull,
      uptimeMs: NumberOrNull,
      bytesPerDay: NumberOrNull,
      evictionRssBytes: NumberOrNull,
    })
    .nullable(),
});
