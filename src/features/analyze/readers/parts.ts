import type { FileNote } from '../../../core/node/file-note.ts';
import type { FunctionTable } from '../../../core/node/function-table.ts';
import type { KubeletConfig } from '../../../core/node/kubelet-config.ts';
import type { KubeletMetrics } from '../../../core/node/kubelet-metrics.ts';
import type { NodeMemory } from '../../../core/node/node-memory.ts';
import type { NodeInfo } from '../../../core/node/node.ts';
import type { Platform } from '../../../core/node/platform.ts';
import type { Profile } from '../../../core/node/profile.ts';
import type { Reading } from '../../../core/node/reading.ts';
import { MIB } from '../../../core/node/units.ts';
import type { NodeFacts } from './form.ts';

/**
 * What a file holds of one process: every reader yields these. A snapshot's time is settled later,
 * so `metrics` has none yet.
 */
export interface Parts {
  readonly heap?: Profile;
  readonly goroutine?: Profile;
  readonly tables?: readonly FunctionTable[];
  readonly metrics?: KubeletMetrics;
  /** The readings before that of `metrics`, oldest first. */
  readonly history?: readonly Reading[];
  readonly node?: NodeInfo;
  readonly summary?: NodeMemory;
  readonly configz?: KubeletConfig;
  /** What a paste tells of the node. It stands alone where the paste has no process. */
  readonly facts?: NodeFacts;
  readonly platform?: Platform;
  /** This and the next two are absent unless the content itself tells. */
  readonly program?: string;
  readonly nodeName?: string;
  readonly atMs?: number;
  /** What a kubelet's metrics call its node. A Node object beside them knows better. */
  readonly nodeHint?: string;
  readonly notes?: readonly FileNote[];
}

/** The most processes that one file may tell of: the kubelets of the largest cluster, twice over. */
export const MAX_PROCESSES = 10_000;

/** A series of bare numbers that all lie below this is in some other unit than bytes. */
export const LEAST_BYTES = 8 * MIB;

/** Sizes at one time that are further apart than this are of different processes. */
export const SAME_PROCESS_RATIO = 1.25;

export function plausibleTime(atMs: number): number | undefined {
  return atMs > 0 && atMs < 1e13 ? Math.round(atMs) : undefined;
}
