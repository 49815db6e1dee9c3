import type { Diagnosis } from '../node/diagnosis.ts';
import type { Problem } from '../node/problem.ts';
import { EMPTY_SNAPSHOT } from '../node/snapshot.ts';
import type { Component } from '../node/target.ts';
import { isoTime } from '../node/units.ts';
import { SPECS } from './components/components.ts';
import { withoutNorms } from './components/spec.ts';
import { groupGaps } from './missing.ts';
import { nodeMemoryEvidence, nodeMemoryOf } from './node-state.ts';
import { type Subject, subjectOf } from './subject.ts';

/** What is known of the subject before any test, with the verdict `unknown`. */
export function blankDiagnosis(subject: Subject): Diagnosis {
  const { spec, snapshot, now } = subject;
  return {
    component: withoutNorms(spec),
    node: snapshot.nodeName ?? '',
    observedAt: snapshot.observedAtMs === null ? null : isoTime(snapshot.observedAtMs),
    version: snapshot.version,
    rssBytes: now.rssBytes,
    verdict: 'unknown',
    severity: 'none',
    summary: { kind: 'nothing-measured', noun: spec.noun },
    leak: null,
    pods: now.pods,
    peerRssBytes: null,
    growth: null,
    forecast: null,
    evictionAtMs: null,
    fix: null,
    previousLeak: null,
    upgradeTo: null,
    evidence: [],
    advice: [],
    missing: [],
    lastProfiled: null,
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
  return {
    ...blankDiagnosis(subject),
    evidence: nodeMemoryEvidence(nodeMemoryOf(subject.snapshot)),
    missing: groupGaps(subject.snapshot.gaps.filter((gap) => gap.problem.cause !== main?.cause)),
  };
}

/** For a component of which there is not even a snapshot. */
export function notMeasured(component: Component, node: string): Diagnosis {
  const snapshot = { ...EMPTY_SNAPSHOT, nodeName: node };
  return { ...blankDiagnosis(subjectOf(SPECS[component.id], snapshot)), component };
}
