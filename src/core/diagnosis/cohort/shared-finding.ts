import type { ProfileVerdict } from '../../node/diagnosis.ts';
import type { Evidence } from '../../node/evidence.ts';
import type { Observation } from '../../node/reading.ts';
import type { Symptom } from '../../node/symptom.ts';
import { DAY_MS } from '../../node/units.ts';
import type { ComponentSpec, Signal } from '../components/spec.ts';
import type { Finding } from '../finding.ts';
import { PROOF } from '../model/fit.ts';
import { isMemory, READ } from '../signals.ts';
import type { Subject } from '../subject.ts';
import { GROWTH, SPREAD } from '../thresholds.ts';
import { floorRise, spanMsOf } from '../trend.ts';
import { poolOf, type Sample, sampleOf } from './member.ts';
import {
  type Excess,
  excessOf,
  type Proof,
  scatterOf,
  type SharedLeak,
  showsLeak,
} from './shared-leak.ts';

/** A process whose size fits a leak that others have. */
export interface SharedMatch extends Excess {
  readonly leak: SharedLeak;
  readonly signal: Signal;
  readonly sample: Sample;
}

export function matchSharedLeak(
  spec: ComponentSpec,
  leaks: readonly SharedLeak[],
  node: { readonly version: string | null; readonly pool: string; readonly reading: Observation },
): SharedMatch | null {
  const { version, pool } = node;
  for (const leak of leaks) {
    const isCovered = (leak.pool ?? pool) === pool && !leak.flatPools.includes(pool);
    const signal = spec.signals[leak.signal];
    const sample = leak.version === version && isCovered && sampleOf(spec, leak.signal, node);
    if (!signal || !sample) continue;
    const excess = excessOf(sample, leak, signal);
    if (showsLeak(excess, signal, leak.isWidespread)) return { ...excess, leak, signal, sample };
  }
  return null;
}

/** What is known of the process itself. It outranks what others show. */
export interface OwnEvidence {
  readonly earlier: ProfileVerdict | null;
  /** What its profiles show, now or earlier. */
  readonly findings: readonly Finding[];
}

/** The leak that the process shares with others, unless its own readings or profiles deny it. */
export function sharedFinding(
  subject: Subject,
  leaks: readonly SharedLeak[],
  own: OwnEvidence,
): Finding | null {
  const { spec, snapshot, now, sharedWith } = subject;
  if (leaks.length === 0 || !snapshot.reading) return null;
  // A process that also runs a control plane grows with its cluster.
  const usable = sharedWith === null ? leaks : leaks.filter(({ proof }) => proof);
  const node = { version: snapshot.version, pool: poolOf(snapshot.node), reading: now };
  const match = matchSharedLeak(spec, usable, node);
  if (!match || hasStayedLevel(subject, match)) return null;
  const { leak, signal, actual } = match;
  if (leak.proof && isDisproved(subject, match, leak.proof, own)) return null;

  const slope = ownPace(match, leak.rssAmount);
  const { rssSpread } = SPREAD;
  return {
    verdict: 'leak',
    ...symptomOf(subject, match),
    evidence: evidenceOf(subject, match),
    bytes: isMemory(signal) && actual > 0 ? Math.round(actual) : undefined,
    sinceMs: now.processStartMs ?? undefined,
    isMarginal: !leak.proof && actual < PROOF * signal.harmless,
    sharedPace:
      slope > 0 ? { slope, slowSlope: slope / rssSpread, fastSlope: slope * rssSpread } : undefined,
  };
}

/**
 * Per millisecond. The more the leak has had time to add, the more a process's own excess says about
 * its pace. A young one's is mostly its resting size.
 */
function ownPace({ leak, signal, sample, actual, predicted }: SharedMatch, amount: number): number {
  const noise = scatterOf(signal);
  const share = Math.min(
    (Math.max(0, actual) + noise) / (predicted + noise),
    1 + predicted / noise / 2,
  );
  return (share * amount * sample[leak.pace.per]) / (sample.days * DAY_MS);
}

/** Whether it has been watched for long enough to show that pace, and has not. */
function hasStayedLevel({ run }: Subject, match: SharedMatch): boolean {
  const { leak, signal, sample } = match;
  // The floors of the first and the last third are two thirds of the time apart.
  const expected = (ownPace(match, leak.pace.amount) * spanMsOf(run) * 2) / 3;
  const noise = Math.max(scatterOf(signal) / 2, GROWTH.leastShare * sample.value);
  const gain = floorRise(run, READ[signal.name]) ?? Infinity;
  return expected >= noise && gain < expected / SPREAD.alikeFactor;
}

/** A profile without the cause counts until the process is twice as old, and has leaked twice as much. */
function isDisproved(
  subject: Subject,
  { sample }: SharedMatch,
  { culprit, symptom }: Proof,
  { earlier, findings }: OwnEvidence,
): boolean {
  if (findings.some((finding) => finding.culprit?.site === culprit.site)) return false;
  const holdings = subject[culprit.profile];
  if (holdings) {
    // Without a signature, it takes a second profile to prove a cause, but it must be there.
    const held = holdings.sites.find(({ name }) => name === culprit.site)?.amount ?? 0;
    return symptom.kind === 'known-bug' || held < holdings.norms.minGrowth;
  }
  return earlier !== null && subject.now.atMs - earlier.atMs < (sample.days * DAY_MS) / 2;
}

function symptomOf(
  { heap }: Subject,
  { leak: { proof }, signal }: SharedMatch,
): Pick<Finding, 'symptom' | 'culprit' | 'mayBeHeap'> {
  const growth = {
    kind: 'growth',
    signal: signal.name,
    site: null,
    isOutsideGo: false,
    hadHeapProfile: heap !== null,
  } satisfies Symptom;
  if (!proof) return { symptom: growth, mayBeHeap: isMemory(signal) };
  const { symptom, culprit } = proof;
  if (symptom.kind === 'known-bug') return { symptom: { ...symptom, isLikely: true } };
  return { symptom: { ...growth, site: culprit.site, isLikely: true }, culprit };
}

function evidenceOf({ now }: Subject, { leak, sample, actual }: SharedMatch): Evidence[] {
  const { proof, signal, version, nodes, perDay, freeVersions } = leak;
  const isOnePool = leak.pool !== null || leak.flatPools.length > 0;
  const syncs = leak.pace.per === 'syncs' ? now.podSyncs : null;
  return [
    ...(proof ? [{ kind: 'proved-elsewhere', nodes: proof.nodes, ...proof.culprit } as const] : []),
    { kind: 'grows-with-age', signal, version, nodes, perDay, freeVersions, isOnePool },
    { kind: 'excess', signal, amount: Math.max(0, actual), ageMs: sample.days * DAY_MS, syncs },
  ];
}

/** A leak of its own leads, unless it has no known cause and the shared one has. */
export function withShared(own: readonly Finding[], shared: Finding | null): Finding[] {
  if (!shared) return [...own];
  const proven = own.find(({ verdict, culprit }) => verdict === 'leak' && culprit);
  // What others show adds nothing to a proof.
  if (proven && !('isLikely' in proven.symptom && proven.symptom.isLikely)) return [...own];
  return 'isLikely' in shared.symptom ? [shared, ...own] : [...own, shared];
}
