import type { FixProof, ProfileFinding, ProfileVerdict } from '../node/diagnosis.ts';
import { isSameProcess } from '../node/reading.ts';
import type { Finding } from './finding.ts';
import type { Subject } from './subject.ts';
import { EARLIER_PROFILES } from './thresholds.ts';

/** Earlier profiles count only where their process is known to be the one that runs now. */
export function isOfProcess(earlier: ProfileVerdict, { now }: Subject): boolean {
  return now.processStartMs !== null && isSameProcess(earlier.processStartMs, now.processStartMs);
}

/** What earlier profiles found, unless the subject has a new profile of the kind that showed it. */
export function carriedFinding(subject: Subject, earlier: ProfileVerdict | null): Finding | null {
  if (!earlier?.finding) return null;
  const { culprit = null, bytes = null } = earlier.finding;
  const ageMs = Math.max(0, subject.now.atMs - earlier.atMs);
  if (subject[culprit?.profile ?? 'heap']) return null;
  if (!culprit && ageMs > EARLIER_PROFILES.unblamedForMs) return null;
  const evidence = [{ kind: 'earlier-profile', ageMs, culprit, bytes }] as const;
  return { ...earlier.finding, ageMs, evidence };
}

/** Only a heap profile can prove a fix, so without a new one the earlier proof stands. */
export function carriedFix({ heap }: Subject, earlier: ProfileVerdict | null): FixProof | null {
  return heap || !earlier ? null : earlier.fix;
}

export function wasRiseCleared({ now }: Subject, earlier: ProfileVerdict | null): boolean {
  return !!earlier?.clearedRise && now.atMs - earlier.atMs < EARLIER_PROFILES.clearRiseForMs;
}

interface Result {
  readonly lead: Finding | undefined;
  readonly clearedRise: boolean;
  readonly fix: FixProof | null;
}

/** What the next verdict on this process is to start from. */
export function profileVerdictOf(
  subject: Subject,
  earlier: ProfileVerdict | null,
  { lead, clearedRise, fix }: Result,
): ProfileVerdict | null {
  const { heap, goroutine, now } = subject;
  const isFresh = lead !== undefined && lead.ageMs === undefined;
  // With one of the two profiles missing, only a function that the other blames is worth keeping.
  const isProfiled = isFresh && (!!(heap && goroutine) || !!lead.culprit);
  const outranksEarlier = isProfiled && (lead.verdict === 'leak' || !!heap);
  if (!heap && !goroutine) return earlier;
  if (carriedFinding(subject, earlier) && !outranksEarlier) return earlier;
  return {
    atMs: now.atMs,
    processStartMs: now.processStartMs,
    finding: isProfiled ? toProfileFinding(lead) : null,
    clearedRise,
    fix,
  };
}

function toProfileFinding(finding: Finding): ProfileFinding {
  const { verdict, symptom, culprit, bytes, sinceMs, isMarginal } = finding;
  return { verdict, symptom, culprit, bytes, sinceMs, isMarginal };
}
