import type { FileSummary } from './file-note.ts';
import type { Problem } from './problem.ts';
import type { ProfileName } from './profile.ts';
import type { Streams } from './reading.ts';

/** A measure in which a leak shows. */
export type SignalName = 'heap' | 'goroutines' | 'fds' | 'rss';

/** A catalogue entry, as far as a sentence needs it. */
export interface KnownBug {
  readonly id: string;
  readonly title: string;
  readonly url: string | null;
}

/** A function to blame, and the profile that shows it. */
export interface Culprit {
  readonly site: string;
  readonly profile: ProfileName;
}

/** What is wrong with a process that is leaking or suspect. An `amount` is bytes or goroutines. */
export type Symptom =
  /** `isLikely` when the version and the pace of growth fit, but no profile was seen. */
  | { readonly kind: 'known-bug'; readonly bug: KnownBug; readonly isLikely: boolean }
  /** The objects of a known bug pile up, but another function makes them. */
  | { readonly kind: 'objects'; readonly object: string; readonly site: string }
  | {
      readonly kind: 'growth';
      readonly signal: SignalName;
      readonly site: string | null;
      readonly isOutsideGo: boolean;
      readonly hadHeapProfile: boolean;
      /** The site is the one that other nodes' profiles blame. */
      readonly isLikely?: boolean;
    }
  | ({ readonly kind: 'site-growth' | 'site-size'; readonly amount: number } & Culprit)
  /** A client opens streams to the kubelet and does not close them. */
  | { readonly kind: 'held-streams'; readonly stream: Streams['kind']; readonly count: number }
  | { readonly kind: 'size'; readonly signal: SignalName; readonly value: number }
  /** RSS rose by this much, and has stopped. */
  | { readonly kind: 'retained'; readonly bytes: number }
  | QuotedSymptom;

/** What a verdict comes down to. */
export type Summary =
  | Symptom
  | FileSummary
  /** `basis` is the best evidence that there was. */
  | { readonly kind: 'no-sign'; readonly basis: 'heap' | 'metrics' | 'goroutines' }
  | { readonly kind: 'unmeasured'; readonly problem: Problem }
  | { readonly kind: 'nothing-measured'; readonly noun: string }
  /** The profile has no code of `project`, which the component belongs to. */
  | { readonly kind: 'other-program'; readonly noun: string; readonly project: string };

/** From a record that kept a sentence and not its facts. */
export interface QuotedSymptom {
  readonly kind: 'quoted';
  readonly text: string;
  /** The same as a phrase for lists. */
  readonly title: string;
}

export function isSymptom(summary: Summary): summary is Symptom {
  return !['no-sign', 'unmeasured', 'nothing-measured', 'other-program'].includes(summary.kind);
}
