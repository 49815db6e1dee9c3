import type { TableUnit } from './function-table.ts';
import type { HostMemory } from './host-memory.ts';

/** What a reader of files had to assume, or found that limits a verdict. */
export type FileNote =
  /** Nothing in the files names the program. */
  | { readonly kind: 'assumed-kubelet' }
  /** A printed table without its `Type:` line could also be of all that was ever allocated. */
  | { readonly kind: 'assumed-in-use' }
  /** The size is that of a unit or a pod, with its cache. */
  | { readonly kind: 'cgroup' }
  /** The readings have times of day only. */
  | { readonly kind: 'no-dates' }
  /** `top` cut a name to `text`, which is taken for `program`. */
  | { readonly kind: 'cut-name'; readonly text: string; readonly program: string }
  /** A printed table is of what one profile has more than another. */
  | { readonly kind: 'difference' }
  /** What all pods of a node request. */
  | { readonly kind: 'requested'; readonly bytes: number; readonly capacityBytes: number }
  | { readonly kind: 'columns-left-out'; readonly names: readonly string[] }
  /** `reason` is the line with which Go's runtime ended the process. */
  | { readonly kind: 'crashed'; readonly reason: string }
  | { readonly kind: 'several-dumps' | 'summed'; readonly count: number }
  /** Nothing shows whether these files are of one process. */
  | {
      readonly kind: 'process-unknown';
      readonly files: readonly string[];
      readonly treated: 'together' | 'apart';
    }
  | {
      readonly kind: 'part';
      readonly of: 'goroutine' | 'heap' | 'table';
      readonly share: number | null;
    };

/** What files show, beyond what a live check would. */
export type FileEvidence =
  /** At least `amount` of a printed table's `total` lies under a known leak's frames. */
  | ({ readonly kind: 'table-signature'; readonly site: string } & TableShare)
  /** A known leak's allocations, in a table that lacks the rows that would show their callers. */
  | ({ readonly kind: 'table-leaf'; readonly site: string } & TableShare)
  /** Goroutines at a site whose number does not depend on the pods. */
  | {
      readonly kind: 'stuck';
      readonly site: string;
      readonly amount: number;
      readonly total: number;
      readonly limit: number;
    }
  | {
      readonly kind: 'dominant';
      readonly unit: TableUnit;
      readonly total: number;
      /** Largest first. */
      readonly sites: readonly { readonly name: string; readonly amount: number }[];
    };

interface TableShare {
  readonly unit: TableUnit;
  readonly amount: number;
  readonly total: number;
}

/** What to fetch next, or to do, where a running kubelet cannot simply be captured. */
export type FileAdvice =
  | { readonly kind: 'after-crash' | 'fetch-profiles' | 'fetch-processes' | 'compare-later' }
  | { readonly kind: 'fetch-whole'; readonly of: 'goroutine' | 'heap' | 'table' };

/** What files show in place of a symptom. */
export type FileSummary =
  | { readonly kind: 'no-norms'; readonly name: string | null }
  /** No process was measured. */
  | {
      readonly kind: 'node-only';
      readonly host: HostMemory;
      readonly workingSetBytes: number | null;
    }
  | { readonly kind: 'fills-node'; readonly share: number }
  | { readonly kind: 'inconclusive'; readonly because: 'part' | 'counts' | 'crashed' };
