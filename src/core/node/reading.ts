/**
 * A process's metrics at one moment: what sweeps store, Prometheus supplies and trends are made of.
 * A null is a series that the source did not have.
 */
export interface Reading {
  readonly atMs: number;
  /** On the node's clock. Compare with `isSameProcess`. */
  readonly processStartMs: number | null;
  readonly rssBytes: number;
  readonly liveHeapBytes: number | null;
  readonly stackBytes: number | null;
  readonly goroutines: number | null;
  readonly openFds: number | null;
  readonly pods: number | null;
  readonly containers: number | null;
  /** Pod syncs since the process started. */
  readonly podSyncs: number | null;
  /** Pods evicted for the node's sake since the process started. This and the next two may be absent. */
  readonly evictions?: number;
  /** Those of them that were for disk space or process ids. */
  readonly otherEvictions?: number;
  readonly exitedContainers?: number;
  /** The kind of stream that clients hold the most of, if they hold any. It is not stored. */
  readonly streams?: Streams;
}

export interface Streams {
  readonly kind: 'attach' | 'exec' | 'log' | 'port-forward';
  readonly count: number;
}

/** A reading, or what profiles alone say in place of one. Those do not know the RSS. */
export type Observation = Omit<Reading, 'rssBytes'> & { readonly rssBytes: number | null };

export function isReading(observation: Observation): observation is Reading {
  return observation.rssBytes !== null;
}

/** The start time is derived from the boot time, which moves when the node's clock is corrected. */
export const START_TIME_DRIFT_MS = 2000;

export function isSameProcess(aStartMs: number | null, bStartMs: number | null): boolean {
  if (aStartMs === null || bStartMs === null) return aStartMs === bStartMs;
  return Math.abs(aStartMs - bStartMs) <= START_TIME_DRIFT_MS;
}

/** For a source that has only a size, and perhaps the pods. */
export function readingOf(
  { atMs, pods = null }: { readonly atMs: number; readonly pods?: number | null },
  rssBytes: number,
  processStartMs: number | null = null,
): Reading {
  return {
    atMs,
    processStartMs,
    rssBytes,
    liveHeapBytes: null,
    stackBytes: null,
    goroutines: null,
    openFds: null,
    pods,
    containers: null,
    podSyncs: null,
  };
}
