import type { Diagnosis, DiagnosisJson, Leak, LeakJson, OtherJson } from '../../model/diagnosis.ts';
import { formatBytes } from '../../model/units.ts';
import { adviceNote } from './advice.ts';
import { evidenceNote } from './evidence.ts';
import { missingNote } from './missing.ts';
import { problemNote } from './node-problems.ts';
import { plainTitleOf, summaryText } from './summary.ts';

/** The whole diagnosis in words: what `--json` prints, and what every view takes its sentences from. */
export function wordDiagnosis(diagnosis: Diagnosis): DiagnosisJson {
  const { verdict, leak } = diagnosis;
  return {
    cluster: diagnosis.cluster,
    node: diagnosis.node,
    component: diagnosis.component.id,
    observedAt: diagnosis.observedAt,
    kubeletVersion: diagnosis.version,
    rssBytes: diagnosis.rssBytes,
    verdict,
    severity: diagnosis.severity,
    summary: summaryText(diagnosis.summary, verdict),
    leak: leak && wordLeak(leak),
    pods: diagnosis.pods,
    peerRssBytes: diagnosis.peerRssBytes,
    nodeMemory: diagnosis.nodeMemory,
    growth: diagnosis.growth,
    forecast: diagnosis.forecast,
    fix: diagnosis.fix,
    evidence: diagnosis.evidence.map((evidence) => evidenceNote(evidence, diagnosis)),
    advice: diagnosis.advice.map((advice) => adviceNote(advice, diagnosis)),
    missing: diagnosis.missing.map((missing) => missingNote(missing, diagnosis)),
    nodeProblems: diagnosis.nodeProblems.map((problem) => ({
      ...problemNote(problem),
      severity: problem.severity,
    })),
    others: diagnosis.others.map(wordOther),
    account: diagnosis.account,
  };
}

function wordOther(other: Diagnosis): OtherJson {
  const worded = wordDiagnosis(other);
  return {
    component: worded.component,
    name: other.component.name ?? other.component.noun,
    version: other.version,
    observedAt: worded.observedAt,
    verdict: worded.verdict,
    severity: worded.severity,
    summary: worded.summary,
    rssBytes: worded.rssBytes,
    growth: worded.growth,
    forecast: worded.forecast,
    leak: worded.leak,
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
