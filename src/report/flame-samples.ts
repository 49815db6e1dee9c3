import type { FlameGraphInput } from '../charts/flame-graph.ts';
import { EMPTY_SNAPSHOT } from '../cluster/snapshot.ts';
import type { Catalogue } from '../diagnosis/catalogue.ts';
import type { Leak } from '../diagnosis/diagnosis.ts';
import { matchSignature } from '../diagnosis/signatures.ts';
import { type ProfileName, siteOf } from '../diagnosis/sites.ts';
import { subjectOf } from '../diagnosis/subject.ts';
import type { Profile } from '../profile/profile.ts';

export interface FlameSamples extends Pick<FlameGraphInput, 'samples' | 'site'> {
  readonly profile: ProfileName;
}

/** The stacks of the profile that shows the leak, marked as the diagnosis counted them. */
export function flameSamples(
  profiles: { readonly heap: Profile | null; readonly goroutines: Profile | null },
  leak: Leak | null,
  catalogue: Catalogue,
): FlameSamples | null {
  const subject = subjectOf({ ...EMPTY_SNAPSHOT, ...profiles });
  const holdings = subject[leak?.profile ?? 'heap'] ?? subject.heap ?? subject.goroutine;
  if (!holdings) return null;
  const { profile, stacks } = holdings;
  const site = leak?.profile === profile ? leak.site : null;
  // A known leak can lie mostly outside its site: three quarters of the context leak does.
  const signature = catalogue.find(({ id }) => id === leak?.id)?.signature;
  const matched = site && signature ? matchSignature(subject, signature)?.stacks : undefined;
  const leaked = new Set(matched ?? stacks.filter(({ stack }) => siteOf(stack) === site));
  const samples = stacks.map((holding) => ({
    stack: holding.stack,
    value: holding.amount,
    isLeaked: leaked.has(holding),
  }));
  return { profile, site, samples };
}
