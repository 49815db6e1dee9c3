import type { FileEvidence, FileNote } from './file-note.ts';
import type { NodeMemoryState } from './node-memory.ts';
import type { Problem } from './problem.ts';
import type { Observation, Streams } from './reading.ts';
import type { Gap } from './snapshot.ts';
import type { Culprit, KnownBug, SignalName, Symptom } from './symptom.ts';

/**
 * Why a verdict is what it is, as figures. `core/words/` turns each into a sentence. An `amount`
 * is in bytes for a heap profile, and in goroutines for a goroutine profile.
 */
export type Evidence =
  | QuotedNote
  | GrowthEvidence
  | FileEvidence
  // From profiles.
  | ({
      readonly kind: 'signature';
      readonly allowance: number;
      readonly pods: number | null;
    } & Share)
  | ({
      readonly kind: 'signature-objects';
      readonly object: string;
      /** Null where the samples are too few for a count. */
      readonly count: number | null;
      readonly pods: number | null;
    } & Share)
  | { readonly kind: 'other-origin'; readonly site: string; readonly leakId: string }
  | ({ readonly kind: 'site-growth'; readonly amount: number; readonly spanMs: number } & Culprit)
  | ({
      readonly kind: 'site-size';
      /** The most that one function should hold, where it is over that. */
      readonly limit: { readonly amount: number; readonly pods: number | null } | null;
    } & Share)
  | {
      readonly kind: 'earlier-profile';
      readonly ageMs: number;
      readonly culprit: Culprit | null;
      readonly bytes: number | null;
    }
  | { readonly kind: 'fix-verified'; readonly bug: KnownBug; readonly syncs: number }
  | {
      readonly kind: 'fix-too-early';
      readonly bug: KnownBug;
      readonly syncsToGo: number;
      readonly waitMs: number | null;
    }
  // From metrics.
  | {
      readonly kind: 'no-trend';
      readonly readings: number;
      readonly spanMs: number;
      /** Null where their number did not change. */
      readonly pods: { readonly fewest: number; readonly most: number } | null;
    }
  | {
      readonly kind: 'grew-with-pods';
      readonly rssBytes: { readonly from: number; readonly to: number };
      readonly pods: { readonly from: number; readonly to: number };
      readonly spanMs: number;
    }
  | { readonly kind: 'rss-outside-go'; readonly goRiseBytes: number }
  | {
      readonly kind: 'size';
      readonly signal: SignalName;
      readonly value: number;
      readonly pods: number | null;
      readonly limit: number;
      readonly limitFrom: 'peers' | 'norms';
    }
  | {
      readonly kind: 'in-step-with-syncs';
      readonly signal: 'heap' | 'rss';
      readonly bytesPerSync: number;
      readonly syncs: number;
    }
  | {
      readonly kind: 'forecast';
      readonly rssBytesPerDay: number;
      /** What else on the node grows, which brings evictions nearer. */
      readonly othersBytesPerDay: number;
      readonly thresholdBytes: number;
      readonly isThresholdAssumed: boolean;
      /** Null where free memory was not measured, so that there is only an upper bound. */
      readonly earliestMs: number | null;
      readonly latestMs: number;
    }
  // The circumstances.
  | { readonly kind: 'measured'; readonly now: Observation; readonly uptimeMs: number | null }
  | { readonly kind: 'held-streams'; readonly streams: Streams }
  | { readonly kind: 'rss-multiple' }
  | { readonly kind: 'shared-process'; readonly distribution: string }
  | { readonly kind: 'peers'; readonly rssBytes: number }
  | { readonly kind: 'node-memory'; readonly memory: NodeMemoryState }
  /** For a process that does not answer now, and was leaking when it last did. */
  | { readonly kind: 'last-leak'; readonly symptom: Symptom; readonly ageMs: number };

/** What one function holds, out of a profile's `total`. */
export interface Share extends Culprit {
  readonly amount: number;
  readonly total: number;
}

/** How a process grew, and how others of its kind did. */
export type GrowthEvidence =
  | {
      readonly kind: 'trend';
      readonly signal: SignalName;
      readonly from: number;
      readonly to: number;
      readonly spanMs: number;
      /** The steady part alone, without what pods and steps added. */
      readonly perDay: number;
      readonly pods: { readonly from: number; readonly to: number } | null;
    }
  | {
      readonly kind: 'repeated-trend';
      readonly signal: SignalName;
      readonly runs: number;
      readonly perDay: number;
    }
  | {
      readonly kind: 'retained';
      readonly from: number;
      readonly to: number;
      readonly levelForMs: number;
    }
  | ({ readonly kind: 'proved-elsewhere'; readonly nodes: number } & Culprit)
  | {
      readonly kind: 'grows-with-age';
      readonly signal: SignalName;
      readonly version: string | null;
      readonly nodes: number;
      readonly perDay: number;
      readonly freeVersions: readonly string[];
      /** Whether other pools of that version do not. */
      readonly isOnePool: boolean;
    }
  | {
      readonly kind: 'excess';
      readonly signal: SignalName;
      readonly amount: number;
      readonly ageMs: number;
      /** Null where the leak does not follow them. */
      readonly syncs: number | null;
    };

/** What a verdict had to do without. */
export type Missing =
  | QuotedNote
  /** Parts that were asked for and failed, all for one reason. */
  | { readonly kind: 'gap'; readonly parts: readonly Gap['part'][]; readonly problem: Problem }
  | { readonly kind: 'no-profile'; readonly basis: 'metrics' | 'goroutines' }
  | { readonly kind: 'no-history'; readonly readings: number; readonly spanMs: number }
  | { readonly kind: 'old-node-memory'; readonly ageMs: number }
  | {
      readonly kind:
        | 'no-goroutine-profile'
        | 'no-metrics'
        | 'no-go-metrics'
        | 'no-pod-count'
        | 'no-node-memory'
        | 'estimated-node-memory'
        | 'no-runtime-group';
    }
  | FileNote;

/** A sentence or two of plain text, in which backticks mark a command or a name. */
export interface Note {
  readonly code: string;
  readonly text: string;
}

/** From a record of the past that kept the sentence, and not its facts. */
export interface QuotedNote extends Note {
  readonly kind: 'quoted';
}
