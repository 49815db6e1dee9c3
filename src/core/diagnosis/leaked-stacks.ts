import type { Leak } from '../node/diagnosis.ts';
import type { ProfileName } from '../node/profile.ts';
import { EMPTY_SNAPSHOT, type Snapshot } from '../node/snapshot.ts';
import type { Catalogue } from './catalogue.ts';
import type { ComponentSpec } from './components/spec.ts';
import { matchSignature } from './signatures.ts';
import { siteOf } from './sites.ts';
import { subjectOf } from './subject.ts';

/** The stacks of one profile, for a flame graph. */
export interface LeakedStacks {
  readonly profile: ProfileName;
  readonly site: string | null;
  readonly samples: readonly {
    readonly stack: readonly string[];
    readonly value: number;
    readonly isLeaked: boolean;
  }[];
}

/** The stacks of the profile that shows the leak, marked as the diagnosis counted them. */
export function leakedStacks(
  spec: ComponentSpec,
  { heap, goroutines }: Pick<Snapshot, 'heap' | 'goroutines'>,
  leak: Leak | null,
  catalogue: Catalogue,
): LeakedStacks | null {
  const subject = subjectOf(spec, { ...EMPTY_SNAPSHOT, heap, goroutines });
  const holdings = subject[leak?.profile ?? 'heap'] ?? subject.heap ?? subject.goroutine;
  if (!holdings) return null;
  const { profile, stacks } = holdings;
  const site = leak?.profile === profile ? leak.site : null;
  // A known leak can lie mostly outside its site: three quarters of the context leak does.
  const signature = catalogue.find(({ id }) => id === leak?.id)?.signature;
  const matched = site && signature ? matchSignature(subject, signature)?.stacks : undefined;
  const leaked = new Set(
    matched ?? stacks.filter(({ stack }) => siteOf(spec.code, stack) === site),
  );
  const samples = stacks.map((holding) => ({
    stack: holding.stack,
    value: holding.amount,
    isLeaked: leaked.has(holding),
  }));
  return { profile, site, samples };
}
