import { type Leak, type ProfileFinding, UNCLASSIFIED } from '../node/diagnosis.ts';
import type { Evidence } from '../node/evidence.ts';
import { type Catalogue, type KnownLeak, affectedRange } from './catalogue.ts';
import type { Pace } from './model/fit.ts';

/** What one of the classifier's tests found against a process. */
export interface Finding extends ProfileFinding {
  readonly evidence: readonly Evidence[];
  /** The metrics show memory that could be leaked heap, rather than goroutines or descriptors. */
  readonly mayBeHeap?: boolean;
  /** Set when it comes from earlier profiles: how long ago they were taken. */
  readonly ageMs?: number;
  /** For growth that may yet be a cache: how long it takes to tell. */
  readonly knownInMs?: number;
  /** The pace that other nodes suggest, for a process whose own readings show none. */
  readonly sharedPace?: Pace;
}

/** Puts the first finding that says `leak` in the lead. */
export function ranked(findings: readonly Finding[]): Finding[] {
  const lead = findings.find(({ verdict }) => verdict === 'leak');
  if (!lead) return [...findings];
  const others = findings.filter((finding) => finding !== lead);
  // Growth at the very site of a signature that is still faint confirms that signature.
  const faint = others.find(
    ({ culprit, symptom }) => symptom.kind === 'known-bug' && culprit?.site === lead.culprit?.site,
  );
  if (lead.symptom.kind === 'known-bug' || !faint) return [lead, ...others];
  return [{ ...lead, symptom: faint.symptom }, ...others];
}

export function knownLeakOf({ symptom }: Finding, catalogue: Catalogue): KnownLeak | undefined {
  if (symptom.kind !== 'known-bug') return undefined;
  return catalogue.find(({ id }) => id === symptom.bug.id);
}

export function leakOf(finding: Finding, catalogue: Catalogue, version: string | null): Leak {
  const { symptom, culprit, bytes = null } = finding;
  const known = knownLeakOf(finding, catalogue);
  const { id = UNCLASSIFIED, url = null, restartHelps = null, cure = null } = known ?? {};
  return {
    id,
    symptom,
    ...(culprit ?? { site: null, profile: null }),
    bytes,
    url,
    upgradeTo: (known && affectedRange(known, version)?.fixed) ?? null,
    restartHelps,
    cure,
    ...('isLikely' in symptom && symptom.isLikely && { unproven: true }),
  };
}
