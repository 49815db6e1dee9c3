import { isSameProcess } from '../cluster/reading.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { type Holdings, type ProfileName, PROFILES, type Site } from './sites.ts';
import { type Subject, subjectOf } from './subject.ts';

/** An earlier profile of a process, boiled down to what its largest sites held. Plain JSON. */
export interface Baseline {
  readonly atMs: number;
  readonly processStartMs: number | null;
  readonly load: number | null;
  readonly heap: SiteTotals | null;
  readonly goroutine: SiteTotals | null;
}

interface SiteTotals {
  readonly sites: readonly (readonly [key: string, amount: number])[];
  /** The most that a site left off the list can have held. */
  readonly rest: number;
}

/** Two lists of these many keys of this length stay under 25 KB. */
const MAX_SITES = 75;
const MAX_KEY_LENGTH = 140;

/** Null when the snapshot has no profile, or no time. */
export function toBaseline(snapshot: Snapshot): Baseline | null {
  const { heap, goroutine, now, load } = subjectOf(snapshot);
  if ((!heap && !goroutine) || now.atMs === 0) return null;
  return {
    atMs: now.atMs,
    processStartMs: now.processStartMs,
    load,
    heap: heap && totalsOf(heap),
    goroutine: goroutine && totalsOf(goroutine),
  };
}

function totalsOf({ sites }: Holdings): SiteTotals {
  return {
    sites: sites.slice(0, MAX_SITES).map(({ name, amount }) => [keyOf(name), amount]),
    rest: sites[MAX_SITES]?.amount ?? 0,
  };
}

/** Keeps to characters that take one byte in JSON. */
function keyOf(name: string): string {
  return name.slice(-MAX_KEY_LENGTH).replaceAll(/[^ -~]|["\\]/g, '?');
}

/** Whether the baseline is an earlier look at the subject's process, as far as can be told. */
export function isBaselineOf(baseline: Baseline, { now }: Subject): boolean {
  const isUnknown = baseline.processStartMs === null || now.processStartMs === null;
  return (
    baseline.atMs < now.atMs &&
    (isUnknown
      ? baseline.atMs >= (now.processStartMs ?? 0)
      : isSameProcess(baseline.processStartMs, now.processStartMs))
  );
}

/**
 * How sure a site's growth must be: a share of the usual allowances, and standard deviations of
 * sampling noise, with some hundred sites tested at once. Blaming a proven leak takes less.
 */
const STANDARDS = { proof: { share: 1, sigmas: 4 }, blame: { share: 0.4, sigmas: 3 } };
export type Standard = keyof typeof STANDARDS;

/** The sites that grew by more than new pods and sampling explain, with their growth as `amount`. */
export function grownSites(
  subject: Subject,
  baseline: Baseline,
  profile: ProfileName,
  standard: Standard,
): Site[] {
  const [holdings, totals] = [subject[profile], baseline[profile]];
  if (!holdings || !totals) return [];
  const { perPod, minGrowth } = PROFILES[profile];
  const { share, sigmas } = STANDARDS[standard];
  const newPods = Math.max(0, (subject.load ?? 0) - (baseline.load ?? subject.load ?? 0));
  const earlierByKey = new Map(totals.sites);
  return holdings.sites.flatMap(({ name, amount }) => {
    const earlier = earlierByKey.get(keyOf(name)) ?? totals.rest;
    const noise = sigmas * Math.sqrt((amount + earlier) * holdings.sampleSize);
    const isGrowth =
      amount - earlier - share * perPod * newPods >= Math.max(share * minGrowth, noise);
    return isGrowth ? [{ name, amount: amount - earlier }] : [];
  });
}
