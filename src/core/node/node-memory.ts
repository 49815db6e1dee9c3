import * as z from 'zod';

/** Who uses a node's memory, as working sets: the measure that eviction goes by. */
export interface NodeMemory {
  readonly availableBytes: number | null;
  /** `availableBytes` was worked out from the parts, for want of a figure for the whole node. */
  readonly isEstimated?: boolean;
  readonly workingSetBytes: number | null;
  /** The part of the working set that is neither cache nor tmpfs. Not every source has it. */
  readonly anonymousBytes?: number;
  /** The cache that the working set leaves out, and tools such as `top` count as used. */
  readonly cacheBytes?: number;
  /** The share of the last minute in which every task waited for memory. Zero may be "unsupported". */
  readonly stalledShare?: number;
  /** Largest first. A pod is named `namespace/name`. */
  readonly pods: readonly Cgroup[];
  /** The kubelet's own accounting groups: `kubelet`, `runtime`, `misc`, and `pods` for them all. */
  readonly system: readonly Cgroup[];
}

export interface MemoryUser {
  readonly name: string;
  readonly bytes: number;
}

export interface Cgroup extends MemoryUser {
  readonly anonymousBytes?: number;
  /** Null where it has none, and absent where the source does not say. */
  readonly limitBytes?: number | null;
  /** For a pod: when the youngest of its containers started. */
  readonly startMs?: number;
}

/** The node's memory, as a verdict reports it. */
export const NodeMemoryStateSchema = z.object({
  capacityBytes: z.number().nullable(),
  availableBytes: z.number().nullable(),
  pressure: z.boolean().nullable(),
  /** What is in use only as cache, and counts as available. */
  cacheBytes: z.number().optional(),
  /** The few largest users other than the component that was judged, largest first. */
  topUsers: z.array(z.object({ name: z.string(), bytes: z.number() })).readonly(),
});
export type NodeMemoryState = Readonly<z.infer<typeof NodeMemoryStateSchema>>;

const Bytes = z.number().optional();
const Memory = z
  .object({
    availableBytes: Bytes,
    workingSetBytes: Bytes,
    rssBytes: Bytes,
    usageBytes: Bytes,
    psi: z.object({ full: z.object({ avg60: z.number() }) }).nullish(),
  })
  .nullish();

const Summary = z.object({
  node: z.object({
    memory: Memory,
    systemContainers: z.array(z.object({ name: z.string(), memory: Memory })).nullish(),
  }),
  pods: z
    .array(
      z.object({
        podRef: z.object({ name: z.string(), namespace: z.string() }),
        memory: Memory,
        containers: z.array(z.object({ startTime: z.string().nullish() })).nullish(),
      }),
    )
    .nullish(),
});

/** Reads the kubelet's `stats/summary`; null if the value is something else. */
export function toNodeMemory(json: unknown): NodeMemory | null {
  // This stops at the first fault. Parsing would describe each of millions.
  if (!z.validate(Summary, json)) return null;
  const { memory, systemContainers } = json.node;
  return {
    availableBytes: availableIn(memory),
    workingSetBytes: memory?.workingSetBytes ?? null,
    anonymousBytes: memory?.rssBytes,
    cacheBytes: memory?.usageBytes && memory.usageBytes - (memory.workingSetBytes ?? 0),
    stalledShare: (memory?.psi?.full.avg60 ?? 0) / 100,
    pods: (json.pods ?? [])
      .map(({ podRef, memory: used, containers }) => {
        const starts = (containers ?? []).map(({ startTime }) => Date.parse(startTime ?? '') || 0);
        const startMs = starts.reduce((a, b) => Math.max(a, b), 0) || undefined;
        return cgroupOf(`${podRef.namespace}/${podRef.name}`, used, startMs);
      })
      .toSorted((a, b) => b.bytes - a.bytes),
    system: (systemContainers ?? []).map((group) => cgroupOf(group.name, group.memory)),
  };
}

/** What cAdvisor calls RSS is a cgroup's anonymous pages. */
function cgroupOf(name: string, memory: z.infer<typeof Memory>, startMs?: number): Cgroup {
  const { workingSetBytes: bytes = 0, rssBytes } = memory ?? {};
  const availableBytes = availableIn(memory);
  // What is available is the limit less the working set, and a cgroup without a limit has no figure.
  const limitBytes = availableBytes === null ? null : bytes + availableBytes;
  return { name, bytes, anonymousBytes: rssBytes, limitBytes, startMs };
}

/** Whether a node is over half full, with a twentieth of it in tmpfs or in files that are in use. */
export function mayBeFullOfFiles({
  workingSetBytes,
  availableBytes,
  anonymousBytes,
}: NodeMemory): boolean {
  const [used, available] = [workingSetBytes ?? 0, availableBytes ?? Infinity];
  return used > available && used - (anonymousBytes ?? used) >= (used + available) / 20;
}

/** The kubelet subtracts without a sign, so a working set above the limit gives nearly 2^64. */
function availableIn(memory: z.infer<typeof Memory>): number | null {
  const bytes = memory?.availableBytes ?? null;
  return bytes !== null && bytes >= 2 ** 63 ? 0 : bytes;
}
