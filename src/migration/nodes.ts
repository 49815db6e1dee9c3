import { pick } from 'es-toolkit/object';
import * as z from 'zod';
import { SPECS } from '../core/diagnosis/components/components.ts';
import { withoutNorms } from '../core/diagnosis/components/spec.ts';
import { notMeasured } from '../core/diagnosis/no-verdict.ts';
import { StatementSchema } from '../core/node/account.ts';
import { type Case, CaseSchema, type LastSeen } from '../core/node/case.ts';
import {
  type Diagnosis,
  DiagnosisSchema,
  type Growth,
  type Leak,
  LeakSchema,
  type ProfileFinding,
  type ProfileVerdict,
  UNCLASSIFIED,
} from '../core/node/diagnosis.ts';
import { HolderSchema, KIND_OF_COMPONENT } from '../core/node/node-cause.ts';
import { NodeProblemSchema } from '../core/node/node-problem.ts';
import {
  briefOf,
  type NodeBrief,
  NodeBriefSchema,
  NodeReportSchema,
  statusOf,
  withoutReasons,
  withStatus,
} from '../core/node/report.ts';
import { isSymptom, type Summary, type Symptom, SymptomSchema } from '../core/node/symptom.ts';
import {
  type Component,
  COMPONENT_IDS,
  componentKey,
  ComponentSchema,
} from '../core/node/target.ts';
import { isoTime, SECOND_MS } from '../core/node/units.ts';
import { StoredReading, unpack } from '../features/nodes/records/packed-reading.ts';
import { NODE_RECORDS } from '../features/nodes/records/tables.ts';
import { unclassifiedLeak } from '../features/nodes/rules/causes.ts';
import type { LastReport } from '../features/nodes/rules/node-history.ts';
import {
  NumberOrNull,
  StoredProblem,
  StoredSeverity,
  StoredVerdict,
  TextOrNull,
} from '../platform/store/common-schemas.ts';
import type { OldRecords } from './old-records.ts';

// Format 1 kept sentences, at first in place of facts and later beside them. A sentence without its
// facts is quoted.

const KUBELET = withoutNorms(SPECS.kubelet);
/** The one way in which a component other than the kubelet could be seen to leak. */
const RSS_GROWS = {
  kind: 'growth',
  signal: 'rss',
  site: null,
  isOutsideGo: false,
  hadHeapProfile: false,
} as const;

export function quoted(text: string, title = text): Symptom {
  return { kind: 'quoted', text, title };
}

const OldSymptom = z.union([
  SymptomSchema,
  z
    .object({ kind: z.literal('stored'), text: z.string(), title: z.string() })
    .transform(({ text, title }) => quoted(text, title)),
]);

const OldSummary = z.union([
  OldSymptom,
  z.object({ kind: z.literal('no-sign'), basis: z.enum(['heap', 'metrics', 'goroutines']) }),
  z.object({
    kind: z.literal('unmeasured'),
    problem: StoredProblem.extend({ brief: z.string().optional() }),
  }),
]);

export const OldLeak = LeakSchema.extend({
  title: z.string(),
  symptom: OldSymptom.optional().catch(undefined),
}).transform(({ title, symptom, ...leak }): Leak => {
  const { id, url, unproven } = leak;
  const known = { kind: 'known-bug', bug: { id, title, url }, isLikely: false } as const;
  return { ...leak, symptom: symptom ?? (id === UNCLASSIFIED || unproven ? quoted(title) : known) };
});

/** What a roster's entry and a history's last verdict had in common. */
const OldVerdict = z.object({
  node: TextOrNull,
  kubeletVersion: TextOrNull,
  verdict: StoredVerdict,
  severity: StoredSeverity,
  summary: TextOrNull,
  summaryFacts: OldSummary.optional().catch(undefined),
  leak: OldLeak.nullable(),
  fix: DiagnosisSchema.shape.fix,
  rssBytes: NumberOrNull,
  pods: NumberOrNull,
  earlierLeak: z
    .object({
      leak: OldLeak,
      endedAtMs: z.number(),
      bytesPerDay: NumberOrNull,
      dueAtMs: NumberOrNull,
    })
    .optional(),
  unfixedOthers: z.array(ComponentSchema).default([]),
  upgradeTo: TextOrNull.default(null),
  runtime: NodeBriefSchema.shape.runtime.default(null),
});
type OldVerdict = z.infer<typeof OldVerdict>;

function diagnosisOf(old: OldVerdict, component: Component): Diagnosis {
  const { verdict, severity, leak, fix, rssBytes, pods, upgradeTo, earlierLeak } = old;
  return {
    ...notMeasured(component, old.node ?? ''),
    verdict,
    severity,
    leak,
    fix,
    rssBytes,
    pods,
    upgradeTo,
    ...summaryOf(old),
    version: old.kubeletVersion,
    previousLeak: earlierLeak ? { ...earlierLeak, id: earlierLeak.leak.id } : null,
  };
}

function summaryOf({ summaryFacts, summary, leak, verdict }: OldVerdict): { summary?: Summary } {
  if (summaryFacts) return { summary: summaryFacts };
  if (leak?.symptom.kind === 'known-bug') return { summary: leak.symptom };
  if (summary !== null) return { summary: quoted(summary) };
  return verdict === 'healthy' ? { summary: { kind: 'no-sign', basis: 'metrics' } } : {};
}

function unfixedIn({ node, unfixedOthers }: OldVerdict): Diagnosis[] {
  return unfixedOthers.map((component) => notMeasured(component, node ?? ''));
}

const OldNotes = z.array(
  z
    .object({ code: z.string(), text: z.string() })
    .transform((note) => ({ kind: 'quoted' as const, ...note })),
);

const OldDiagnosis = OldVerdict.extend({
  evidence: OldNotes,
  advice: OldNotes,
  missing: OldNotes,
  componentFacts: ComponentSchema.default(KUBELET),
  observedAt: TextOrNull,
  peerRssBytes: NumberOrNull,
  nodeMemory: NodeReportSchema.shape.memory,
  growth: DiagnosisSchema.shape.growth,
  forecast: DiagnosisSchema.shape.forecast,
});

function fullDiagnosisOf(old: z.infer<typeof OldDiagnosis>): Diagnosis {
  const { observedAt, forecast, nodeMemory } = old;
  const evictionAtMs =
    forecast && observedAt !== null && nodeMemory.availableBytes !== null
      ? Date.parse(observedAt) + forecast.earliestSeconds * SECOND_MS
      : null;
  return {
    ...diagnosisOf(old, old.componentFacts),
    ...pick(old, [
      'observedAt',
      'peerRssBytes',
      'growth',
      'forecast',
      'evidence',
      'advice',
      'missing',
    ]),
    evictionAtMs,
  };
}

const KINDS = { ...KIND_OF_COMPONENT, pods: 'workloads', rest: 'unaccounted' } as const;

/** Memory pressure had the node's largest holder. */
const OldProblems = z
  .array(
    z.looseObject({
      holder: HolderSchema.omit({ kind: true })
        .extend({ part: z.enum(['kubelet', 'runtime', 'pod', 'pods', 'rest']) })
        .nullish(),
    }),
  )
  .default([])
  .transform((all) => {
    const holder = all.find((each) => each.holder)?.holder;
    const cause = holder
      ? { kind: KINDS[holder.part], name: holder.name, bytes: holder.bytes }
      : null;
    return { problems: z.array(NodeProblemSchema).parse(all), cause };
  });

const OldLast = z.object({
  diagnosis: OldDiagnosis.extend({
    cluster: TextOrNull,
    problemFacts: OldProblems,
    otherVerdicts: z.array(OldDiagnosis).default([]),
    account: StatementSchema.nullable().default(null),
  }),
  atMs: z.number(),
  processStartMs: NumberOrNull,
  fromProfiles: z.boolean(),
  clearedAtMs: z.number().optional(),
  lastProfiled: DiagnosisSchema.shape.lastProfiled.catch(null),
});
type OldLast = z.infer<typeof OldLast>;

function lastReportOf(last: OldLast): LastReport {
  const { diagnosis: old, atMs, processStartMs } = last;
  const kubelet = fullDiagnosisOf(old);
  const lastProfiled = last.lastProfiled ?? inferProfiled(last, kubelet);
  const report = withStatus({
    cluster: old.cluster ?? '',
    node: kubelet.node,
    observedAt: old.observedAt,
    ...old.problemFacts,
    runtime: old.runtime,
    memory: old.nodeMemory,
    account: old.account,
    holders: null,
    components: [
      { ...kubelet, lastProfiled },
      ...old.otherVerdicts.map(fullDiagnosisOf),
      ...unfixedIn(old),
    ],
  });
  return { report, cases: [], atMs, processStartMs };
}

/** The first release noted only whether a verdict rested on profiles. */
function inferProfiled(
  { atMs, processStartMs, fromProfiles, clearedAtMs }: OldLast,
  { verdict, summary, leak, growth, fix }: Diagnosis,
): ProfileVerdict | null {
  if (!fromProfiles && !fix && clearedAtMs === undefined) return null;
  const suspicion =
    verdict === 'suspect' && isSymptom(summary) ? { verdict, symptom: summary } : null;
  const finding = leak ? findingOf(leak, growth, processStartMs) : suspicion;
  return {
    atMs: clearedAtMs ?? atMs,
    processStartMs,
    finding: fromProfiles ? finding : null,
    clearedRise: clearedAtMs !== undefined,
    fix,
  };
}

function findingOf(leak: Leak, growth: Growth | null, startMs: number | null): ProfileFinding {
  return {
    verdict: 'leak',
    symptom: leak.symptom,
    culprit: leak.site && leak.profile ? { site: leak.site, profile: leak.profile } : undefined,
    bytes: leak.bytes ?? undefined,
    sinceMs: growth?.of === 'leak' ? undefined : (startMs ?? 0),
  };
}

const OldHistory = z
  .looseObject({
    history: z.array(z.unknown()),
    accounts: z.looseObject({}).default({ agents: [], rows: [] }),
    incidents: z.array(z.unknown()).default([]),
    headroom: z.looseObject({ forKubeletBytes: z.number() }).nullable(),
    finding: OldLast.nullable(),
  })
  .transform(({ history, headroom, finding, ...rest }) => ({
    ...rest,
    // Never ahead of its roster's entry, which alone has the cases.
    revision: 0,
    readings: history,
    accounts: { ...rest.accounts, largest: [], moreRows: [] },
    headroom: headroom && {
      atMs: headroom.atMs,
      bytes: headroom.forKubeletBytes,
      config: headroom.config,
    },
    last: finding && lastReportOf(finding),
    episodes: [],
  }));

const OldStatus = OldVerdict.extend({
  growthBytesPerDay: NumberOrNull,
  evictionAtMs: NumberOrNull,
});

const OldTrail = z.object({
  causes: z.array(z.string()),
  peak: StoredSeverity,
  restarted: z.boolean(),
  restartedAtMs: NumberOrNull.default(null),
  restartFails: z.boolean().default(false),
  patienceMs: z.number(),
  healthySinceMs: NumberOrNull,
  fixedBy: CaseSchema.shape.fixedBy,
  last: CaseSchema.shape.last.unwrap().extend({ leak: OldLeak }).nullable().default(null),
});

const OldNode = z.looseObject({
  revision: z.number().default(0),
  standing: OldStatus.extend({
    problems: OldProblems,
    others: z.array(OldStatus.extend({ component: ComponentSchema })).default([]),
  }),
  contact: z.string(),
  judged: z.looseObject({ reading: StoredReading }).nullable(),
  trail: OldTrail.nullable(),
  surveyedAtMs: NumberOrNull.default(null),
  otherTrails: z
    .array(z.object({ component: ComponentSchema, trail: OldTrail, freedBelowBytes: z.number() }))
    .default([]),
});

function trackedNodeOf(old: z.infer<typeof OldNode>, cluster: string): unknown {
  const { standing, trail, otherTrails, ...rest } = old;
  const {
    problems: { problems, cause },
    runtime,
    others,
  } = standing;
  const observedAt =
    old.judged && standing.verdict !== 'unknown' ? isoTime(unpack(old.judged.reading).atMs) : null;
  const listed = (status: z.infer<typeof OldStatus>, component: Component): Diagnosis => ({
    ...diagnosisOf(status, component),
    observedAt,
    growth:
      status.growthBytesPerDay === null
        ? null
        : { of: 'rss', bytesPerDay: status.growthBytesPerDay },
    evictionAtMs: status.evictionAtMs,
  });
  const components = [
    listed(standing, KUBELET),
    ...others.map((other) => listed(other, other.component)),
    ...unfixedIn(standing),
  ] as const;
  const status = statusOf({ problems, components }, old.contact !== 'answered');
  const node = standing.node ?? '';
  const brief = briefOf(
    withoutReasons({
      cluster,
      node,
      observedAt,
      status,
      problems,
      cause,
      runtime,
      components,
    }),
  );
  const cases = [
    ...(trail ? [caseFrom(trail, KUBELET, brief)] : []),
    ...otherTrails.map((other) => ({
      ...caseFrom(other.trail, other.component, brief),
      last: lastSeenOf(other.component, other.freedBelowBytes),
    })),
  ];
  return { ...rest, brief, cases };
}

function caseFrom(
  { restarted, ...trail }: z.infer<typeof OldTrail>,
  component: Component,
  { components }: NodeBrief,
): Case {
  const open = restarted ? 'freed' : 'leaking';
  const isShowing = components.some(
    (each) => each.leak && componentKey(each.component) === componentKey(component),
  );
  return {
    ...trail,
    component,
    state: trail.fixedBy ? 'fixed' : open,
    isShowing,
    suspectedAtMs: null,
  };
}

/** Of another component, only the size was kept below which it counts as restarted. */
function lastSeenOf(component: Component, rssBytes: number): LastSeen {
  const leak = { ...unclassifiedLeak(RSS_GROWS), component };
  return {
    leak,
    rssBytes,
    version: null,
    goroutines: null,
    uptimeMs: null,
    bytesPerDay: null,
    evictionRssBytes: null,
  };
}

const OldMilestone = z
  .object({
    atMs: z.number(),
    event: z.string(),
    text: z.string(),
    component: z.string(),
    severity: StoredSeverity,
    causes: z.array(z.string()),
  })
  .transform(({ text, component, ...milestone }) => ({
    ...milestone,
    component: withoutNorms(SPECS[z.enum(COMPONENT_IDS).parse(component.split(':')[0])]),
    version: null,
    symptom: quoted(text),
    fixedBy: null,
  }));

export async function migrateNodes(old: OldRecords): Promise<void> {
  await old.convert(NODE_RECORDS.rosterShards, (shard, id) => {
    const cluster = id.slice(0, id.lastIndexOf('/'));
    return old
      .wholeItems(OldNode, shard, `roster:${id}`)
      .map((node) => trackedNodeOf(node, cluster));
  });
  await old.convert(NODE_RECORDS.histories, (history) => OldHistory.parse(history));
  await old.convert(NODE_RECORDS.transitions, (list) => z.array(OldMilestone).parse(list));
}
