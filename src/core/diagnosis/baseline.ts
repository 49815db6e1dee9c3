import * as z from 'zod';
import type { ProfileName } from '../node/profile.ts';
import { isSameProcess } from '../node/reading.ts';
import type { Holdings, Site } from './sites.ts';
import type { Subject } from './subject.ts';
import { SITE_GROWTH } from './thresholds.ts';

const SiteTotalsSchema = z.object({
  /** Each site's key, and what it held. */
  sites: z.array(z.tuple([z.string(), z.number()])),
  /** The most that a site left off the list can have held. */
  rest: z.number(),
});
type SiteTotals = z.infer<typeof SiteTotalsSchema>;

/** An earlier profile of a process, boiled down to what its largest sites held. */
export const BaselineSchema = z.object({
  atMs: z.number(),
  processStartMs: z.number().nullable(),
  load: z.number().nullable(),
  heap: SiteTotalsSchema.nullable(),
  goroutine: SiteTotalsSchema.nullable(),
});
export type Baseline = Readonly<z.infer<typeof BaselineSchema>>;

/** Two lists of these many keys of this length stay under 25 KB. */
const MAX_SITES = 75;
const MAX_KEY_LENGTH = 140;

/** Null when the snapshot has no time, or no profile. What a part lacks would later look like growth. */
export function toBaseline({ snapshot, heap, goroutine, now, load }: Subject): Baseline | null {
  if ((!heap && !goroutine) || now.atMs === 0) return null;
  if (snapshot.heap?.part ?? snapshot.goroutines?.part) return null;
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

export type Standard = keyof typeof SITE_GROWTH;

/** The sites that grew by more than new pods and sampling explain, with their growth as `amount`. */
export function grownSites(
  subject: Subject,
  baseline: Baseline,
  profile: ProfileName,
  standard: Standard,
): Site[] {
  const [holdings, totals] = [subject[profile], baseline[profile]];
  if (!holdings || !totals) return [];
  const { perPod, minGrowth } = holdings.norms;
  const { share, sigmas } = SITE_GROWTH[standard];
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
