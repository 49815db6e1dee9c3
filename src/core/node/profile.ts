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
  /** The file name of the program that wrote it. Only protobuf has one. */
  readonly binary?: string;
  /** Set when the samples are only some of the process's. `total` counts goroutines, if it is stated. */
  readonly part?: { readonly total: number | null };
  /** Patterns for frames that pprof hides, such as a C++ allocator's. Go's profiles have none. */
  readonly hiddenFrames?: { readonly drop: string; readonly keep: string };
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
  /** A hash of the exact call sites and labels: what pprof pairs samples by when it subtracts. */
  readonly identity?: number;
}

/** The kinds of profile that a verdict can use. */
export const PROFILE_NAMES = ['heap', 'goroutine'] as const;
export type ProfileName = (typeof PROFILE_NAMES)[number];

/** The position of a sample type in `values`, or -1. */
export function sampleIndexOf(profile: Profile, name: string): number {
  return profile.sampleTypes.findIndex((type) => type.name === name);
}

export function kindOf(profile: Profile): ProfileName | 'other' {
  if (sampleIndexOf(profile, 'inuse_space') !== -1) return 'heap';
  return sampleIndexOf(profile, 'goroutine') === -1 ? 'other' : 'goroutine';
}
