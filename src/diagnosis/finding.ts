import { affectedRange, type KnownLeak, UNCLASSIFIED } from './catalogue.ts';
import type { Leak, Note } from './diagnosis.ts';
import type { ProfileName } from './sites.ts';
import { leakName } from './wording.ts';

/** What one test found against a kubelet.  */
export interface Finding {
  readonly verdict: 'leak' | 'suspect';
  readonly summary: string;
  /** A phrase for lists, where no catalogue entry supplies one. */
  readonly title: string;
  readonly evidence: readonly Note[];
  readonly known?: KnownLeak;
  /** `known` is inferred from metrics and the version; no profile shows it. */
  readonly unproven?: true;
  /** Only a trend shows it, and by little more than it takes. */
  readonly isMarginal?: boolean;
  readonly culprit?: Culprit;
  readonly bytes?: number;
  /** The metrics show memory that could be leaked heap, rather than goroutines or descriptors. */
  readonly mayBeHeap?: boolean;
  /** When the growth that was measured began. */
  readonly sinceMs?: number;
}

export interface Culprit {
  readonly site: string;
  readonly profile: ProfileName;
}

/** Puts the first finding that says `leak` in the lead. */
export function ranked(findings: readonly Finding[]): Finding[] {
  const lead = findings.find(({ verdict }) => verdict === 'leak');
  if (!lead) return [...findings];
  const others = findings.filter((finding) => finding !== lead);
  // Growth at the very site of a signature that is still faint confirms that signature.
  const known = others.find(({ culprit }) => culprit?.site === lead.culprit?.site)?.known;
  if (lead.known || !known) return [lead, ...others];
  const summary = `Known bug: ${leakName(known)}.`;
  return [{ ...lead, known, title: known.title, summary }, ...others];
}

export function leakOf(finding: Finding, kubeletVersion: string | null): Leak {
  const { known, title, culprit, bytes = null, unproven } = finding;
  const { id = UNCLASSIFIED, url = null, restartHelps = null, cure = null } = known ?? {};
  return {
    id,
    title: title.replaceAll('`', ''),
    ...(culprit ?? { site: null, profile: null }),
    bytes,
    url,
    upgradeTo: (known && affectedRange(known, kubeletVersion)?.fixed) ?? null,
    restartHelps,
    cure,
    ...(unproven && { unproven }),
  };
}
