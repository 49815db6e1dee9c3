import type { QuotedNote } from './evidence.ts';
import type { FileAdvice } from './file-note.ts';
import type { NodeCause } from './node-cause.ts';
import type { NodeProblem } from './node-problem.ts';
import type { Problem } from './problem.ts';
import type { Streams } from './reading.ts';
import type { Culprit, KnownBug, Symptom } from './symptom.ts';

/** What to do about a verdict, as facts. `core/words/` turns each into a sentence. */
export type Advice =
  | QuotedNote
  /** The first step against a known leak, with what a restart does for it: null if unknown. */
  | { readonly kind: 'first-step'; readonly step: Step; readonly restartHelps: boolean | null }
  | Step
  /** For a leak that is not in the catalogue. */
  | { readonly kind: 'restart'; readonly culprit: Culprit | null; readonly restartHelps: boolean }
  /** For memory that is held, but no longer grows. */
  | { readonly kind: 'restart-frees'; readonly bytes: number }
  /** `knownInMs` is how long growth must go on to be more than a cache. */
  | { readonly kind: 'watch'; readonly knownInMs?: number }
  | { readonly kind: 'keep-evidence' | 'capture' | 'capture-snapshot' }
  | { readonly kind: 'enable-profiling' | 'problem'; readonly problem: Problem }
  | { readonly kind: 'caveat'; readonly text: string }
  | ({ readonly kind: 'version-affected'; readonly cure: string | null } & AffectedVersion)
  | ({ readonly kind: 'version-affected-but-verified' } & AffectedVersion)
  | FileAdvice
  | { readonly kind: 'other-program' }
  // Where more is known of what a restart would do than the kind of leak says.
  | { readonly kind: 'find-client'; readonly stream: Streams['kind'] }
  /** For a suspect that is too large, or too near to evictions, to wait for proof. */
  | { readonly kind: 'restart-now' }
  | { readonly kind: 'restart-failed'; readonly cure: string | null }
  | {
      readonly kind: 'previous-leak';
      readonly symptom: Symptom;
      readonly upgradeTo: string | null;
      readonly dueInMs: number | null;
    }
  // About the node and what else runs there.
  /** The node is short of memory, and no leak is the reason. */
  | { readonly kind: 'look-elsewhere'; readonly cause: NodeCause }
  | { readonly kind: 'node-problem'; readonly problem: NodeProblem }
  /** For a component other than the kubelet that is `leak` or `suspect`. */
  | { readonly kind: 'other-remedy'; readonly isCache: boolean }
  /** A healthy component has grown, but only as much as its pods explain. */
  | { readonly kind: 'nothing-to-do' };

/** A step against a known leak. */
export type Step =
  | { readonly kind: 'upgrade'; readonly to: string }
  | { readonly kind: 'cure'; readonly text: string }
  | { readonly kind: 'no-cure' | 'version-not-known-affected' }
  | {
      readonly kind: 'version-unknown';
      readonly affected: readonly { readonly from: string; readonly fixed: string | null }[];
    };

interface AffectedVersion {
  readonly bug: KnownBug;
  /** The first version without the bug. */
  readonly fixed: string | null;
}
