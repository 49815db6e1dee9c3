import type {
  Alongside,
  AlongsideJson,
  Diagnosis,
  DiagnosisJson,
  Leak,
  LeakJson,
  OtherJson,
  PreviousLeak,
  PreviousLeakJson,
} from '../node/diagnosis.ts';
import type { Component } from '../node/target.ts';
import { formatBytes, isoTime } from '../node/units.ts';
import { adviceNote } from './advice.ts';
import { evidenceNote } from './evidence.ts';
import { missingNote } from './missing.ts';
import { problemNote } from './node-problems.ts';
import { plainTitleOf, summaryText } from './summary.ts';

/** The whole diagnosis in words: what `--json` prints, and what every view takes its sentences from. */
export function wordDiagnosis(diagnosis: Diagnosis): DiagnosisJson {
  const { verdict, leak, component, file, alongside = [] } = diagnosis;
  return {
    cluster: diagnosis.cluster,
    node: diagnosis.node,
    component: programOf(component),
    observedAt: diagnosis.observedAt,
    kubeletVersion: component.id === 'kubelet' ? diagnosis.version : null,
    rssBytes: diagnosis.rssBytes,
    verdict,
    severity: diagnosis.severity,
    summary: summaryText(diagnosis.summary, verdict),
    leak: leak && wordLeak(leak),
    suspect: verdict === 'suspect' ? { site: suspectedSite(diagnosis) } : null,
    pods: diagnosis.pods,
    peerRssBytes: diagnosis.peerRssBytes,
    nodeMemory: diagnosis.nodeMemory,
    growth: diagnosis.growth,
    forecast: diagnosis.forecast,
    fix: diagnosis.fix,
    previousLeak: diagnosis.previousLeak && wordPreviousLeak(diagnosis.previousLeak),
    unfixed: diagnosis.unfixed.map(wordComponent),
    upgradeTo: diagnosis.upgradeTo,
    runtime: diagnosis.runtime,
    evidence: diagnosis.evidence.map((evidence) => evidenceNote(evidence, diagnosis)),
    advice: diagnosis.advice.map((advice) => adviceNote(advice, diagnosis)),
    missing: diagnosis.missing.map((missing) => missingNote(missing, diagnosis)),
    nodeProblems: diagnosis.nodeProblems.map((problem) => ({
      ...problemNote(problem),
      severity: problem.severity,
    })),
    others: diagnosis.others.map(wordOther),
    account: diagnosis.account,
    ...(file !== undefined && { file }),
    ...(alongside.length > 0 && { alongside: alongside.map(wordAlongside) }),
  };
}

function programOf({ id, name }: Component): string {
  return name ?? (id === 'pod' ? 'unknown' : id);
}

/** A known bug's symptom names no function, and neither does a verdict that was read back from the store. */
function suspectedSite({ summary, evidence: [lead], lastProfiled }: Diagnosis): string | null {
  if ('site' in summary) return summary.site;
  return lead && 'site' in lead ? lead.site : (lastProfiled?.finding?.culprit?.site ?? null);
}

function wordAlongside(other: Alongside): AlongsideJson {
  const { node, file, component, verdict, severity, rssBytes, growth, leakId } = other;
  return {
    node,
    file,
    component: programOf(component),
    verdict,
    severity,
    rssBytes,
    growth,
    leakId,
  };
}

function wordPreviousLeak({
  id,
  leak,
  endedAtMs,
  bytesPerDay,
  dueAtMs,
}: PreviousLeak): PreviousLeakJson {
  const dueAt = dueAtMs === null ? null : isoTime(dueAtMs);
  return { id, title: plainTitleOf(leak.symptom), endedAt: isoTime(endedAtMs), bytesPerDay, dueAt };
}

function wordComponent({ id, name, noun }: Component): Pick<OtherJson, 'component' | 'name'> {
  return { component: id, name: name ?? noun };
}

function wordOther(other: Diagnosis): OtherJson {
  const worded = wordDiagnosis(other);
  return {
    ...wordComponent(other.component),
    version: other.version,
    observedAt: worded.observedAt,
    verdict: worded.verdict,
    severity: worded.severity,
    summary: worded.summary,
    rssBytes: worded.rssBytes,
    growth: worded.growth,
    forecast: worded.forecast,
    leak: worded.leak,
    suspect: worded.suspect,
    evidence: worded.evidence,
    advice: worded.advice,
  };
}

function wordLeak(leak: Leak): LeakJson {
  const { id, symptom, component: _, ...figures } = leak;
  return { id, title: plainTitleOf(symptom), ...figures };
}

/** What a restart request says of the check that led to it. */
export function motiveText(diagnosis: Diagnosis): string {
  const { rssBytes, summary, advice } = wordDiagnosis(diagnosis);
  const rss = rssBytes === null ? null : `RSS was ${formatBytes(rssBytes)}.`;
  return [rss, summary, advice[0]?.text].filter(Boolean).join(' ');
}
