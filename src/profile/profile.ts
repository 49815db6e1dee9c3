/** The one model that every profile format is read into. It survives `structuredClone`. */
export interface Profile {
  /** Go's heap: alloc_objects, alloc_space, inuse_objects, inuse_space. Goroutines: goroutine. */
  readonly sampleTypes: readonly SampleType[];
  /** The index into `sampleTypes` that pprof shows unasked. */
  readonly defaultSampleIndex: number;
  readonly samples: readonly Sample[];
  /** For a heap, the mean number of bytes between sampled allocations. */
  readonly period: number;
  readonly takenAtMs: number | null;
}

export interface SampleType {
  readonly name: string;
  readonly unit: string;
}

export interface Sample {
  /** Function names, innermost first, with inlined calls spelled out. */
  readonly stack: readonly string[];
  /** One per sample type, already scaled up from the sampling. */
  readonly values: readonly number[];
}
