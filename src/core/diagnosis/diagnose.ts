import type { Diagnosis, ProfileVerdict } from '../node/diagnosis.ts';
import type { Observation } from '../node/reading.ts';
import type { Snapshot } from '../node/snapshot.ts';
import { findingAdvice, versionAdvice } from './advice.ts';
import { type Baseline, isBaselineOf } from './baseline.ts';
import { type Catalogue, entriesFor, upgradeFor } from './catalogue.ts';
import { sharedFinding, withShared } from './cohort/shared-finding.ts';
import type { SharedLeak } from './cohort/shared-leak.ts';
import type { ComponentSpec } from './components/spec.ts';
import {
  carriedFinding,
  carriedFix,
  isOfProcess,
  profileVerdictOf,
  wasRiseCleared,
} from './earlier-profiles.ts';
import { type Finding, leakOf, ranked } from './finding.ts';
import { proveFix } from './fix-proof.ts';
import { judgeGrowth } from './growth.ts';
import { withLikelyCause } from './likely-leak.ts';
import { missingOf } from './missing.ts';
import type { Pace } from './model/fit.ts';
import { withClientBlamed, withSteadyName } from './naming.ts';
import { blankDiagnosis, otherProgram, unmeasured } from './no-verdict.ts';
import { nodeMemoryEvidence, nodeMemoryOf } from './node-state.ts';
import { type Neighbours, neighboursOf, type Peers, typicalRssBytes } from './peers.ts';
import { signatureFindings } from './signatures.ts';
import { sizeFindings } from './size.ts';
import { stuckGoroutines } from './stuck-goroutines.ts';
import { type Subject, subjectOf } from './subject.ts';
import { findingsEvidence, measuredEvidence, steadyEvidence } from './supporting-evidence.ts';
import { tableFindings } from './table-findings.ts';
import { isSuspect, rssPaceOf, trendsOf } from './trend.ts';
import { NOT_URGENT, prognosisOf } from './urgency.ts';

export interface DiagnoseInput {
  readonly spec: ComponentSpec;
  readonly snapshot: Snapshot;
  /** The target's readings, oldest first, across restarts. It may hold the snapshot's own. */
  readonly history?: readonly Observation[];
  /** This and `lastProfiled` are ignored unless they are of the same process. */
  readonly baseline?: Baseline | null;
  readonly lastProfiled?: ProfileVerdict | null;
  readonly peers?: Peers | null;
  /** How fast all else on the node grows, for the forecast. */
  readonly othersBytesPerDay?: number;
  readonly catalogue: Catalogue;
}

/** What the tests compare the subject with. */
interface Context {
  readonly catalogue: Catalogue;
  readonly neighbours: Neighbours | null;
  readonly sharedLeaks: readonly SharedLeak[];
  readonly baseline: Baseline | null;
  readonly earlier: ProfileVerdict | null;
  readonly othersBytesPerDay: number;
}

interface Examination {
  /** The most decisive first. */
  readonly findings: readonly Finding[];
  readonly clearedRise: boolean;
  /** How fast RSS grows, where its own readings show that. */
  readonly rssPace?: Pace;
}

/** The verdict on one process. docs/verdicts.md explains the method. */
export function diagnose(input: DiagnoseInput): Diagnosis {
  const { spec, snapshot, history } = input;
  const subject = subjectOf(spec, snapshot, history);
  if (!snapshot.reading && !subject.heap?.total && !subject.goroutine?.total && !snapshot.tables) {
    return unmeasured(subject);
  }
  const context = contextOf(subject, input);
  const examination = examine(subject, context);
  const isKnownBug = examination.findings[0]?.symptom.kind === 'known-bug';
  if (!snapshot.reading && !isKnownBug && lacksOwnFrames(subject)) return otherProgram(subject);
  return conclude(subject, context, examination);
}

function contextOf(subject: Subject, input: DiagnoseInput): Context {
  const { spec, snapshot, load } = subject;
  const { baseline, lastProfiled, peers } = input;
  return {
    catalogue: entriesFor(input.catalogue, spec),
    othersBytesPerDay: input.othersBytesPerDay ?? 0,
    neighbours: peers && load !== null ? neighboursOf(peers, snapshot.nodeName, load) : null,
    sharedLeaks: peers?.leaks ?? [],
    baseline: baseline && isBaselineOf(baseline, subject) ? baseline : null,
    earlier: lastProfiled && isOfProcess(lastProfiled, subject) ? lastProfiled : null,
  };
}

function examine(subject: Subject, context: Context): Examination {
  const { catalogue, neighbours, sharedLeaks, baseline, earlier } = context;
  const trends = trendsOf(subject, neighbours);
  const growth = judgeGrowth(subject, trends, baseline, wasRiseCleared(subject, earlier));
  const carried = carriedFinding(subject, earlier);
  const own = [
    ...signatureFindings(subject, catalogue),
    ...tableFindings(subject, catalogue),
    // A leak that profiles proved says more than a trend. Their suspicion says less.
    carried?.verdict === 'leak' ? carried : null,
    growth.finding,
    stuckGoroutines(subject),
    ...sizeFindings(subject, neighbours, trends),
    carried?.verdict === 'suspect' ? carried : null,
  ].filter((finding) => finding !== null);
  const shared = sharedFinding(subject, sharedLeaks, { earlier, findings: own });
  const [lead, ...others] = ranked(withShared(own, shared));
  if (!lead) return { findings: [], clearedRise: growth.isCleared };
  const named = withClientBlamed(
    withLikelyCause(lead, subject, trends.filter(isSuspect), catalogue),
    subject,
  );
  return {
    findings: [{ ...withSteadyName(named), sharedPace: shared?.sharedPace }, ...others],
    clearedRise: growth.isCleared,
    rssPace: rssPaceOf(subject, trends, lead),
  };
}

function conclude(
  subject: Subject,
  { catalogue, neighbours, earlier, othersBytesPerDay }: Context,
  { findings, clearedRise, rssPace }: Examination,
): Diagnosis {
  const blank = blankDiagnosis(subject);
  const { version } = blank;
  const nodeMemory = nodeMemoryOf(subject.snapshot);
  const [lead] = findings;
  const { evidence: ofEviction, ...urgency } = lead
    ? prognosisOf(subject, lead, nodeMemory, { rssPace, othersBytesPerDay })
    : NOT_URGENT;
  const leak = lead?.verdict === 'leak' ? leakOf(lead, catalogue, version) : null;
  const proof = proveFix(subject, catalogue);
  const fix = proof.fix ?? (leak ? null : carriedFix(subject, earlier));
  const peerRssBytes = neighbours && typicalRssBytes(neighbours);
  const evidence = lead
    ? findingsEvidence(subject, lead, findings.slice(1))
    : steadyEvidence(subject);
  const otherBugs = catalogue.filter(({ id }) => id !== leak?.id);
  return {
    ...blank,
    ...urgency,
    verdict: lead?.verdict ?? 'healthy',
    summary: lead?.symptom ?? { kind: 'no-sign', basis: basisOf(subject) },
    leak,
    fix,
    upgradeTo: upgradeFor(catalogue, version),
    peerRssBytes,
    evidence: [
      ...evidence,
      ...ofEviction,
      ...measuredEvidence(subject, peerRssBytes),
      ...proof.evidence,
      ...nodeMemoryEvidence(nodeMemory),
    ],
    advice: [
      ...(lead ? findingAdvice(subject, lead, catalogue, urgency.severity) : []),
      ...versionAdvice(version, otherBugs, fix),
    ],
    missing: missingOf(subject),
    lastProfiled: profileVerdictOf(subject, earlier, { lead, clearedRise, fix }),
  };
}

function basisOf({ heap, snapshot }: Subject): 'heap' | 'metrics' | 'goroutines' {
  if (heap || snapshot.tables?.some(({ unit, isWhole }) => unit === 'bytes' && isWhole))
    return 'heap';
  return snapshot.reading ? 'metrics' : 'goroutines';
}

/** A part of a profile may well have only a library's frames. */
function lacksOwnFrames({ spec, snapshot }: Subject): boolean {
  const whole = [snapshot.heap, snapshot.goroutines].filter((profile) => profile && !profile.part);
  const isOwn = (name: string): boolean => spec.code.identifying.test(name);
  return (
    whole.length > 0 &&
    !whole.some((profile) => profile?.samples.some(({ stack }) => stack.some(isOwn)))
  );
}
