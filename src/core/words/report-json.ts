import type { Diagnosis, Leak, PreviousLeak, Severity } from '../node/diagnosis.ts';
import type { Note } from '../node/evidence.ts';
import type { NodeCause } from '../node/node-cause.ts';
import type { NodeMemoryState } from '../node/node-memory.ts';
import type { NodeForecast } from '../node/node-problem.ts';
import { kubeletOf, nodeForecastOf, type NodeReport, othersOf, unfixedOf } from '../node/report.ts';
import type { Component, ComponentId } from '../node/target.ts';
import { isoTime } from '../node/units.ts';
import { adviceNote } from './advice.ts';
import { evidenceNote } from './evidence.ts';
import { missingNote } from './missing.ts';
import { causeText } from './node-cause.ts';
import { problemText } from './node-problems.ts';
import { plainTitleOf, summaryText } from './summary.ts';

/** A report in words. `--json` prints it as it is, so every field is public. */
export interface ReportJson
  extends
    VerdictJson,
    Pick<Diagnosis, 'pods' | 'peerRssBytes' | 'fix' | 'upgradeTo'>,
    Pick<NodeReport, 'status' | 'runtime' | 'account' | 'file'> {
  readonly cluster: string | null;
  readonly node: string | null;
  /** "kubelet", unless files were of another program. */
  readonly component: string;
  readonly kubeletVersion: string | null;
  readonly cause: (Pick<NodeCause, 'kind' | 'name' | 'bytes'> & { readonly text: string }) | null;
  readonly nodeForecast: NodeForecast | null;
  readonly nodeMemory: NodeMemoryState;
  readonly previousLeak: PreviousLeakJson | null;
  readonly unfixed: readonly Pick<OtherJson, 'component' | 'name'>[];
  readonly missing: readonly Note[];
  readonly nodeProblems: readonly (Note & { readonly severity: Severity })[];
  readonly others: readonly OtherJson[];
  readonly alongside?: readonly AlongsideJson[];
}

interface VerdictJson extends Pick<
  Diagnosis,
  'observedAt' | 'verdict' | 'severity' | 'rssBytes' | 'growth' | 'forecast'
> {
  readonly summary: string;
  readonly leak: LeakJson | null;
  /** Null unless the verdict is `suspect`. */
  readonly suspect: { readonly site: string | null } | null;
  readonly evidence: readonly Note[];
  readonly advice: readonly Note[];
}

interface OtherJson extends VerdictJson {
  readonly component: ComponentId;
  readonly name: string;
  readonly version: string | null;
}

interface AlongsideJson extends Pick<
  ReportJson,
  'node' | 'component' | 'verdict' | 'severity' | 'rssBytes' | 'growth'
> {
  readonly file: string | null;
  readonly leakId: string | null;
}

export interface LeakJson extends Omit<Leak, 'symptom' | 'component'> {
  /** A phrase for lists: "a context leaks on every pod sync". */
  readonly title: string;
}

interface PreviousLeakJson extends Pick<PreviousLeak, 'id' | 'bytesPerDay'> {
  readonly title: string;
  readonly endedAt: string;
  readonly dueAt: string | null;
}

/** The released JSON, in which the kubelet's verdict is at the top. */
export function reportJson(report: NodeReport): ReportJson {
  const { file, cause, alongside = [] } = report;
  const kubelet = kubeletOf(report);
  const { component, previousLeak } = kubelet;
  return {
    cluster: report.cluster || null,
    node: report.node || null,
    status: report.status,
    cause: cause && {
      kind: cause.kind,
      name: cause.name,
      bytes: cause.bytes,
      text: causeText(cause, report),
    },
    nodeForecast: nodeForecastOf(report),
    component: programIdOf(component),
    kubeletVersion: component.id === 'kubelet' ? kubelet.version : null,
    ...verdictJson(kubelet),
    missing: kubelet.missing.map((missing) => missingNote(missing, kubelet)),
    pods: kubelet.pods,
    peerRssBytes: kubelet.peerRssBytes,
    nodeMemory: report.memory,
    fix: kubelet.fix,
    previousLeak: previousLeak && previousLeakJson(previousLeak),
    unfixed: unfixedOf(report).map((each) => componentJson(each.component)),
    upgradeTo: kubelet.upgradeTo,
    runtime: report.runtime,
    nodeProblems: report.problems.map((problem) => ({
      code: problem.code,
      text: problemText(problem),
      severity: problem.severity,
    })),
    others: othersOf(report).map(otherJson),
    account: report.account,
    ...(file !== undefined && { file }),
    ...(alongside.length > 0 && { alongside: alongside.map(alongsideJson) }),
  };
}

function verdictJson(diagnosis: Diagnosis): VerdictJson {
  const { observedAt, rssBytes, verdict, severity, leak, growth, forecast } = diagnosis;
  return {
    observedAt,
    rssBytes,
    verdict,
    severity,
    summary: summaryText(diagnosis.summary, verdict),
    leak: leak && leakJson(leak),
    suspect: verdict === 'suspect' ? { site: suspectedSite(diagnosis) } : null,
    growth,
    forecast,
    evidence: diagnosis.evidence.map((evidence) => evidenceNote(evidence, diagnosis)),
    advice: diagnosis.advice.map((advice) => adviceNote(advice, diagnosis)),
  };
}

export function programIdOf({ id, name }: Component): string {
  return name ?? (id === 'pod' ? 'unknown' : id);
}

/** A known bug's symptom names no function. */
function suspectedSite({ summary, evidence: [lead], lastProfiled }: Diagnosis): string | null {
  if ('site' in summary) return summary.site;
  return lead && 'site' in lead ? lead.site : (lastProfiled?.finding?.culprit?.site ?? null);
}

function alongsideJson(other: NodeReport): AlongsideJson {
  const { component, verdict, severity, rssBytes, growth, leak } = kubeletOf(other);
  return {
    node: other.node || null,
    file: other.file ?? null,
    component: programIdOf(component),
    verdict,
    severity,
    rssBytes,
    growth,
    leakId: leak?.id ?? null,
  };
}

function previousLeakJson({
  id,
  leak,
  endedAtMs,
  bytesPerDay,
  dueAtMs,
}: PreviousLeak): PreviousLeakJson {
  const dueAt = dueAtMs === null ? null : isoTime(dueAtMs);
  return { id, title: plainTitleOf(leak.symptom), endedAt: isoTime(endedAtMs), bytesPerDay, dueAt };
}

function componentJson({ id, name, noun }: Component): Pick<OtherJson, 'component' | 'name'> {
  return { component: id, name: name ?? noun };
}

function otherJson(other: Diagnosis): OtherJson {
  return { ...componentJson(other.component), version: other.version, ...verdictJson(other) };
}

function leakJson(leak: Leak): LeakJson {
  const { id, symptom, component: _, ...figures } = leak;
  return { id, title: plainTitleOf(symptom), ...figures };
}
