import * as z from 'zod';
import { HolderSchema } from './node-cause.ts';

const Bytes = z.number().optional();

/**
 * What a kubelet's summary cannot tell of its machine: from `/proc`, from an exporter, or from what
 * someone pasted. A source gives the figures that it has.
 */
export const HostMemorySchema = z.object({
  totalBytes: Bytes,
  /** `MemAvailable`. Unlike the kubelet's figure, it counts all cache as free and no kernel memory. */
  availableBytes: Bytes,
  /** The page cache, without tmpfs. */
  cacheBytes: Bytes,
  /** `Shmem`: tmpfs and shared memory, the pods' too. */
  tmpfsBytes: Bytes,
  /** What the kernel cannot give back, such as `SUnreclaim`. */
  kernelBytes: Bytes,
  /** Units, programs and slab caches that do not overlap. A runtime's shims have a name of their own. */
  holders: z.array(HolderSchema).readonly().optional(),
});
export type HostMemory = Readonly<z.infer<typeof HostMemorySchema>>;
