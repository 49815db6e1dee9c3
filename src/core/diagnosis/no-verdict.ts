import type { Diagnosis } from '../node/diagnosis.ts';
import type { Problem } from '../node/problem.ts';
import { isoTime } from '../node/units.ts';
import { componentOf } from './components/spec.ts';
import { groupGaps } from './missing.ts';
import { nodeMemoryEvidence, nodeMemoryOf } from './node-state.ts';
import type { Subject } from './subject.ts';

/** What is known of the subject before any test, with the verdict `unknown`. */
export function blankDiagnosis(subject: Subject): Diagnosis {
  const { spec, snapshot, now } = subject;
  return {
    component: componentOf(spec),
    cluster: snapshot.cluster,
    node: snapshot.nodeName,
    observedAt: snapshot.observedAtMs === null ? null : isoTime(snapshot.observedAtMs),
    version: snapshot.version,
    rssBytes: now.rssBytes,
    verdict: 'unknown',
    severity: 'none',
    summary: { kind: 'nothing-measured', noun: spec.noun },
    leak: null,
    pods: now.pods,
    peerRssBytes: null,
    nodeMemory: nodeMemoryOf(subject),
    growth: null,
    forecast: null,
    fix: null,
    previousLeak: null,
    unfixed: [],
    upgradeTo: null,
    runtime: null,
    evidence: [],
    advice: [],
    missing: [],
    lastProfiled: null,
    nodeProblems: [],
    others: [],
    account: null,
  };
}

/** For a subject with neither metrics nor samples. Why the metrics failed is the summary. */
export function unmeasured(subject: Subject): Diagnosis {
  const { gaps } = subject.snapshot;
  const problem = (gaps.find(({ part }) => part === 'metrics') ?? gaps[0])?.problem;
  const blank = unknown(subject, problem);
  if (!problem) return { ...blank, advice: [{ kind: 'capture-snapshot' }] };
  const summary = { kind: 'unmeasured', problem } as const;
  return { ...blank, summary, advice: [{ kind: 'problem', problem }] };
}

export function otherProgram(subject: Subject): Diagnosis {
  const { noun, code } = subject.spec;
  return {
    ...unknown(subject),
    summary: { kind: 'other-program', noun, project: code.projectName },
    advice: [{ kind: 'other-program' }],
  };
}

function unknown(subject: Subject, main?: Problem): Diagnosis {
  const blank = blankDiagnosis(subject);
  return {
    ...blank,
    evidence: nodeMemoryEvidence(blank.nodeMemory),
    missing: groupGaps(subject.snapshot.gaps.filter((gap) => gap.problem.cause !== main?.cause)),
  };
}
