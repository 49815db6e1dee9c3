import { sum } from 'es-toolkit/math';
import type { Evidence } from '../node/evidence.ts';
import { type Catalogue, type KnownLeak, type Signature, bugOf } from './catalogue.ts';
import type { Finding } from './finding.ts';
import {
  ALIKE,
  type Holding,
  type Holdings,
  type Site,
  amountOf,
  isProjectCode,
  sitesOf,
} from './sites.ts';
import { poissonAtLeast } from './statistics.ts';
import type { Subject } from './subject.ts';
import { FULL_NODE_PODS, SIGNATURE } from './thresholds.ts';

/** What a profile holds under a signature's frames. */
export interface Match {
  readonly holdings: Holdings;
  readonly stacks: readonly Holding[];
  readonly amount: number;
  /** What the node's pods explain. */
  readonly allowance: number;
  readonly verdict: Finding['verdict'] | null;
}

/** Null without the profile that the signature needs. */
export function matchSignature(subject: Subject, signature: Signature): Match | null {
  const holdings = subject[signature.profile];
  if (!holdings) return null;
  const stacks = holdings.stacks.filter(
    ({ stack }) =>
      (!signature.leaf || hasFrame(stack.slice(0, 1), signature.leaf)) &&
      hasFrame(stack, signature.under) &&
      // In a shared process the same library frames also serve the API server.
      (subject.sharedWith === null || stack.some((name) => subject.spec.code.own.test(name))),
  );
  const amount = amountOf(stacks);
  const allowance = signature.perPod * (subject.load ?? FULL_NODE_PODS);
  const { sampleSize } = holdings;
  const reaches = (minimum: number, chance: number): boolean =>
    sampleSize === 0
      ? amount >= minimum + allowance
      : amount >= minimum &&
        poissonAtLeast(Math.round(amount / sampleSize), allowance / sampleSize) < chance;
  const doubt = reaches(signature.minimum * SIGNATURE.suspectShare, SIGNATURE.suspectChance)
    ? 'suspect'
    : null;
  const verdict = reaches(signature.minimum, SIGNATURE.leakChance) ? 'leak' : doubt;
  return { holdings, stacks, amount, allowance, verdict };
}

/** The catalogue's leaks that the profiles show, the furthest over its minimum first. */
export function signatureFindings(subject: Subject, catalogue: Catalogue): Finding[] {
  return catalogue
    .flatMap((known) => {
      const { signature } = known;
      const match = signature && matchSignature(subject, signature);
      if (!match?.verdict || isSideEffect(subject, match)) return [];
      const finding = describe(subject, known, signature?.origin, match);
      return [{ finding, weight: match.amount / (signature?.minimum ?? 1) }];
    })
    .sort((a, b) => b.weight - a.weight)
    .map(({ finding }) => finding);
}

function hasFrame(stack: readonly string[], prefixes: readonly string[]): boolean {
  return stack.some((name) => prefixes.some((prefix) => name.startsWith(prefix)));
}

/**
 * A signature in a library, such as that of idle connections, is only a side effect when about as
 * many goroutines are stuck in one of the project's own functions.
 */
function isSideEffect({ spec, load }: Subject, { holdings, stacks, amount }: Match): boolean {
  if (holdings.profile !== 'goroutine') return false;
  const isOurs = ({ name }: Site): boolean => isProjectCode(spec.code, name);
  if (sitesOf(spec.code, stacks).some(isOurs)) return false;
  const bar = Math.max(ALIKE * amount, holdings.norms.perPod * (load ?? FULL_NODE_PODS));
  return holdings.sites.some((site) => isOurs(site) && site.amount >= bar);
}

function describe(
  subject: Subject,
  known: KnownLeak,
  origin: Signature['origin'],
  match: Match,
): Finding {
  const { profile } = match.holdings;
  const isKnown = !origin || comesFrom(origin, match);
  const site =
    (isKnown ? origin?.site : null) ?? sitesOf(subject.spec.code, match.stacks)[0]?.name ?? '';
  const common = {
    verdict: match.verdict ?? 'suspect',
    culprit: { site, profile },
    bytes: profile === 'heap' ? match.amount : undefined,
  };
  if (!isKnown) {
    return {
      ...common,
      symptom: { kind: 'objects', object: origin.object, site },
      evidence: [
        amountEvidence(subject, match, site),
        { kind: 'other-origin', site: origin.site, leakId: known.id },
      ],
    };
  }
  return {
    ...common,
    symptom: { kind: 'known-bug', bug: bugOf(known), isLikely: false },
    evidence: [
      origin ? originEvidence(subject, match, origin) : amountEvidence(subject, match, site),
    ],
  };
}

type Origin = NonNullable<Signature['origin']>;

/** A small leak may show no sample at its origin; a large one must show its share. */
function comesFrom(
  { site, minShare, bystanders }: Origin,
  { stacks, amount, holdings }: Match,
): boolean {
  const under = (frames: readonly string[]): number =>
    amountOf(stacks.filter(({ stack }) => hasFrame(stack, frames)));
  const atOrigin = under([site]);
  if (atOrigin === 0 && under(bystanders) < amount / 2) return false;
  const samples = Math.round(atOrigin / holdings.sampleSize);
  const expected = (minShare * amount) / holdings.sampleSize;
  return (
    samples >= expected / 2 || 1 - poissonAtLeast(samples + 1, expected) > SIGNATURE.suspectChance
  );
}

function amountEvidence(
  { now }: Subject,
  { holdings, amount, allowance }: Match,
  site: string,
): Evidence {
  const { profile, total } = holdings;
  return { kind: 'signature', site, profile, amount, total, allowance, pods: now.pods };
}

/** Below this many samples, a count of objects could be off by half. */
const SAMPLES_TO_COUNT = 5;

function originEvidence(
  { now }: Subject,
  { holdings, stacks, amount }: Match,
  origin: Origin,
): Evidence {
  const atOrigin = stacks.filter(({ stack }) => hasFrame(stack, [origin.site]));
  const count = sum(atOrigin.map(({ objects }) => objects));
  const isCountable = count > 0 && amountOf(atOrigin) >= SAMPLES_TO_COUNT * holdings.sampleSize;
  return {
    kind: 'signature-objects',
    site: origin.site,
    profile: holdings.profile,
    amount,
    total: holdings.total,
    object: origin.object,
    count: isCountable ? count : null,
    pods: now.pods,
  };
}
