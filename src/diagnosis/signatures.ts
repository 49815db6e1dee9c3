import { formatBytes, formatPercent, plural } from '../units.ts';
import type { Catalogue, KnownLeak, Signature } from './catalogue.ts';
import type { Note } from './diagnosis.ts';
import type { Finding } from './finding.ts';
import { FULL_NODE_PODS } from './signals.ts';
import {
  ALIKE,
  amountOf,
  type Holding,
  type Holdings,
  isKubeletCode,
  isKubernetesCode,
  PROFILES,
  sitesOf,
} from './sites.ts';
import { poissonAtLeast, sum } from './statistics.ts';
import type { Subject } from './subject.ts';
import { amountText, leakName, podsText, roughly, siteName } from './wording.ts';

/** The chance that sampling alone shows this much. A fleet is profiled millions of times. */
const CHANCE = { leak: 1e-7, suspect: 1e-4 };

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
      (subject.sharedWith === null || stack.some(isKubeletCode)),
  );
  const amount = amountOf(stacks);
  const allowance = signature.perPod * (subject.load ?? FULL_NODE_PODS);
  const { sampleSize } = holdings;
  const reaches = (minimum: number, chance: number): boolean =>
    sampleSize === 0
      ? amount >= minimum + allowance
      : amount >= minimum &&
        poissonAtLeast(Math.round(amount / sampleSize), allowance / sampleSize) < chance;
  const doubt = reaches(signature.minimum / 2, CHANCE.suspect) ? 'suspect' : null;
  const verdict = reaches(signature.minimum, CHANCE.leak) ? 'leak' : doubt;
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

/** Connections are not idle when the kubelet has about as many handlers stuck in one place. */
function isSideEffect({ load }: Subject, { holdings, stacks, amount }: Match): boolean {
  if (holdings.profile !== 'goroutine') return false;
  const matched = sitesOf(stacks).map(({ name }) => name);
  if (matched.some(isKubernetesCode)) return false;
  const bar = Math.max(ALIKE * amount, PROFILES.goroutine.perPod * (load ?? FULL_NODE_PODS));
  return holdings.sites.some((site) => isKubernetesCode(site.name) && site.amount >= bar);
}

function describe(
  subject: Subject,
  known: KnownLeak,
  origin: Signature['origin'],
  match: Match,
): Finding {
  const { profile } = match.holdings;
  const isKnown = !origin || comesFrom(origin, match);
  const site = (isKnown ? origin?.site : null) ?? sitesOf(match.stacks)[0]?.name ?? '';
  const verdict = match.verdict ?? 'suspect';
  const common = {
    verdict,
    culprit: { site, profile },
    bytes: profile === 'heap' ? match.amount : undefined,
  };
  if (!isKnown) {
    const title = `${origin.object}s pile up in ${siteName(site)}`;
    const text = `They are not made in ${siteName(origin.site)}, so this is not the known bug \`${known.id}\`.`;
    return {
      ...common,
      title,
      summary: `${verdict === 'leak' ? 'A leak that matches no known bug' : 'Possibly a leak'}: ${title}.`,
      evidence: [amountNote(subject, match, site), { code: 'other-origin', text }],
    };
  }
  return {
    ...common,
    known,
    title: known.title,
    summary: `${verdict === 'leak' ? 'Known bug' : 'Too little yet to be sure, but it looks like a known bug'}: ${leakName(known)}.`,
    evidence: [origin ? originNote(subject, match, origin) : amountNote(subject, match, site)],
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
  return samples >= expected / 2 || 1 - poissonAtLeast(samples + 1, expected) > CHANCE.suspect;
}

function amountNote({ now }: Subject, { holdings, amount, allowance }: Match, site: string): Note {
  const { profile, total } = holdings;
  const share = `${formatPercent(amount / total)} of ${profile === 'heap' ? 'the heap' : 'all'}`;
  return {
    code: 'signature',
    text:
      `${siteName(site)} holds ${amountText(profile, amount)}, ${share}. ` +
      `The allowance for ${podsText(now.pods)} is ${amountText(profile, allowance)}.`,
  };
}

/** Below this many samples, a count of objects could be off by half. */
const SAMPLES_TO_COUNT = 5;

function originNote({ now }: Subject, { holdings, stacks, amount }: Match, origin: Origin): Note {
  const atOrigin = stacks.filter(({ stack }) => hasFrame(stack, [origin.site]));
  const count = sum(atOrigin.map(({ objects }) => objects));
  const objects =
    count > 0 && amountOf(atOrigin) >= SAMPLES_TO_COUNT * holdings.sampleSize
      ? `about ${plural(roughly(count), origin.object)}`
      : `${origin.object}s`;
  return {
    code: 'signature',
    text:
      `${formatBytes(amount)}, ${formatPercent(amount / holdings.total)} of the heap, is ${objects} made in ${siteName(origin.site)}. ` +
      `A healthy kubelet holds one per pod${now.pods === null ? '' : `, ${now.pods} here`}.`,
  };
}
