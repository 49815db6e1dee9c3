import type { Snapshot } from '../cluster/snapshot.ts';
import type { Problem } from '../problem.ts';
import { findingAdvice, versionAdvice } from './advice.ts';
import { type Baseline, isBaselineOf } from './baseline.ts';
import type { Catalogue } from './catalogue.ts';
import { gapNotes, measurementNotes, missingNotes, rssNote, steadyNote } from './context-notes.ts';
import type { Diagnosis, Note } from './diagnosis.ts';
import { type Finding, leakOf, ranked } from './finding.ts';
import { proveFix } from './fix-proof.ts';
import { growthFinding } from './growth.ts';
import type { Observation } from './history.ts';
import { withLikelyCause } from './likely-leak.ts';
import { isShortOfMemory, lookElsewhere, nodeMemoryNote, nodeMemoryOf } from './node-state.ts';
import { type Neighbours, neighboursOf, type Peers, typicalRssBytes } from './peers.ts';
import { SIGNALS } from './signals.ts';
import { signatureFindings } from './signatures.ts';
import { sizeFindings } from './size.ts';
import { type Subject, subjectOf } from './subject.ts';
import { findTrend } from './trend.ts';
import { NOT_URGENT, urgencyOf } from './urgency.ts';

export interface DiagnoseInput {
  readonly snapshot: Snapshot;
  /** The node's readings, oldest first, across restarts. It may hold the snapshot's own. */
  readonly history?: readonly Observation[];
  /** Ignored unless it is of the same process. */
  readonly baseline?: Baseline | null;
  readonly peers?: Peers | null;
  readonly catalogue: Catalogue;
}

/** The verdict on one kubelet. docs/verdicts.md explains the method. */
export function diagnose({
  snapshot,
  history,
  baseline,
  peers,
  catalogue,
}: DiagnoseInput): Diagnosis {
  const subject = subjectOf(snapshot, history);
  const blank = blankDiagnosis(subject);
  if (!snapshot.reading && !subject.heap?.total && !subject.goroutine?.total) {
    return unknown(blank, snapshot, mainProblem(snapshot));
  }
  const neighbours =
    peers && subject.load !== null ? neighboursOf(peers, snapshot.nodeName, subject.load) : null;
  const findings = examine(subject, catalogue, neighbours, baseline ?? null);
  if (!snapshot.reading && !findings[0]?.known && !hasKubernetesFrames(snapshot)) {
    return unknown(blank, snapshot, NOT_A_KUBELET);
  }
  const measured = {
    ...blank,
    peerRssBytes: neighbours && typicalRssBytes(neighbours),
    missing: missingNotes(subject),
  };
  return conclude(measured, subject, findings, catalogue);
}

/** Everything that speaks against the kubelet, the most decisive first. */
function examine(
  subject: Subject,
  catalogue: Catalogue,
  neighbours: Neighbours | null,
  baseline: Baseline | null,
): Finding[] {
  const trends = SIGNALS.flatMap((signal) => findTrend(subject.run, signal) ?? []);
  const earlier = baseline && isBaselineOf(baseline, subject) ? baseline : null;
  const [lead, ...others] = ranked(
    [
      signatureFindings(subject, catalogue),
      growthFinding(subject, trends, earlier) ?? [],
      sizeFindings(subject, neighbours),
    ].flat(),
  );
  return lead ? [withLikelyCause(lead, subject, trends, catalogue), ...others] : [];
}

function conclude(
  measured: Diagnosis,
  subject: Subject,
  findings: readonly Finding[],
  catalogue: Catalogue,
): Diagnosis {
  const { kubeletVersion, nodeMemory } = measured;
  const [lead] = findings;
  const { evidence: outlook, ...urgency } = lead
    ? urgencyOf(subject, lead, nodeMemory)
    : NOT_URGENT;
  const proof = proveFix(subject, catalogue);
  const fix = proof?.fix ?? null;
  const leak = lead?.verdict === 'leak' ? leakOf(lead, kubeletVersion) : null;
  return {
    ...measured,
    ...urgency,
    verdict: lead?.verdict ?? 'healthy',
    summary: lead?.summary ?? healthySummary(subject),
    leak,
    fix,
    evidence: notes(
      lead ? [...evidenceOf(findings), rssNote(subject, lead)] : steadyNote(subject),
      outlook,
      measurementNotes(subject, measured.peerRssBytes),
      proof?.note,
      nodeMemoryNote(nodeMemory),
    ),
    advice: notes(
      isBystander(measured, lead) ? lookElsewhere(nodeMemory) : null,
      lead && findingAdvice(subject, lead),
      versionAdvice(
        kubeletVersion,
        catalogue.filter(({ id }) => id !== leak?.id),
        fix,
      ),
    ),
  };
}

/** The node is short of memory, and the kubelet is healthy or too small to be the reason. */
function isBystander({ nodeMemory, rssBytes }: Diagnosis, lead: Finding | undefined): boolean {
  const isSmall = (rssBytes ?? Infinity) < 0.02 * (nodeMemory.capacityBytes ?? 0);
  return isShortOfMemory(nodeMemory) && (!lead || isSmall);
}

/** Once a leak is named, other findings' sites would point at bystanders; their trends still help. */
function evidenceOf([lead, ...others]: readonly Finding[]): Note[] {
  const adds = ({ culprit }: Finding, { code }: Note): boolean =>
    code.startsWith('site-')
      ? culprit?.profile !== lead?.culprit?.profile
      : !code.endsWith('-size') || lead?.verdict !== 'leak';
  return [
    ...(lead?.evidence ?? []),
    ...others.flatMap((other) => other.evidence.filter((note) => adds(other, note))),
  ];
}

function notes(...groups: (Note | null | undefined | readonly (Note | null)[])[]): Note[] {
  return groups.flat().filter((note) => note !== null && note !== undefined);
}

function healthySummary({ heap, snapshot }: Subject): string {
  if (heap) return 'No sign of a leak.';
  return `No sign of a leak in the ${snapshot.reading ? 'metrics' : 'goroutines'}; there was no heap profile.`;
}

function blankDiagnosis({ snapshot, now }: Subject): Diagnosis {
  return {
    cluster: snapshot.cluster,
    node: snapshot.nodeName,
    observedAt: snapshot.observedAtMs === null ? null : isoTime(snapshot.observedAtMs),
    kubeletVersion: snapshot.kubeletVersion,
    rssBytes: now.rssBytes,
    verdict: 'unknown',
    severity: 'none',
    summary: '',
    leak: null,
    pods: now.pods,
    peerRssBytes: null,
    nodeMemory: nodeMemoryOf(snapshot),
    growth: null,
    forecast: null,
    fix: null,
    evidence: [],
    advice: [],
    missing: [],
  };
}

function isoTime(atMs: number): string {
  return new Date(atMs).toISOString().replace(/\.\d+Z$/, 'Z');
}

function unknown(blank: Diagnosis, { gaps }: Snapshot, { code, cause, next }: Problem): Diagnosis {
  return {
    ...blank,
    summary: cause,
    evidence: notes(nodeMemoryNote(blank.nodeMemory)),
    advice: [{ code, text: next }],
    missing: gapNotes(gaps.filter(({ problem }) => problem.cause !== cause)),
  };
}

function mainProblem({ gaps }: Snapshot): Problem {
  const gap = gaps.find(({ part }) => part === 'metrics') ?? gaps[0];
  return gap?.problem ?? NOTHING_MEASURED;
}

const NOTHING_MEASURED: Problem = {
  code: 'nothing-measured',
  cause: 'There are no metrics of the kubelet, and no profile with samples.',
  next: 'Save a full snapshot with `kubelet-check capture NODE DIR`.',
};

const NOT_A_KUBELET: Problem = {
  code: 'not-a-kubelet',
  cause: "The profile names no Kubernetes code, so it is not a kubelet's.",
  next: 'See what it holds with `kubelet-check top FILE`.',
};

function hasKubernetesFrames({ heap, goroutines }: Snapshot): boolean {
  return [heap, goroutines].some((profile) =>
    profile?.samples.some(({ stack }) =>
      stack.some((name) =>
        /^(k8s\.io\/(kubernetes|cri-client)|github\.com\/google\/cadvisor)\//.test(name),
      ),
    ),
  );
}
