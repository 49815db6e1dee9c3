import * as z from 'zod';

/** What is known of a pod besides its size. An absent fact is not known. */
export const PodFactsSchema = z.object({
  /** What makes the pod: "StatefulSet batch/etl". */
  workload: z.string().optional(),
  /** Zero where it has none. */
  requestBytes: z.number().optional(),
  /** Null where it has none. */
  limitBytes: z.number().nullable().optional(),
  /** The tag of its first image. */
  version: z.string().optional(),
});
export type PodFacts = Readonly<z.infer<typeof PodFactsSchema>>;
