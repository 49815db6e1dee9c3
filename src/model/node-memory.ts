import { z } from 'zod';

/** Who uses a node's memory, as working sets: the measure that eviction goes by. */
export interface NodeMemory {
  readonly availableBytes: number | null;
  readonly workingSetBytes: number | null;
  /** Largest first. A pod is named `namespace/name`. */
  readonly pods: readonly MemoryUser[];
  /** The kubelet's own accounting groups: `kubelet`, `runtime`, `misc`, and `pods` for them all. */
  readonly system: readonly MemoryUser[];
}

export interface MemoryUser {
  readonly name: string;
  readonly bytes: number;
}

/** The node's memory, as a verdict reports it. */
export interface NodeMemoryState {
  readonly capacityBytes: number | null;
  readonly availableBytes: number | null;
  readonly pressure: boolean | null;
  /** The few largest users other than the component that was judged, largest first. */
  readonly topUsers: readonly MemoryUser[];
}

const Memory = z
  .object({ availableBytes: z.number().optional(), workingSetBytes: z.number().optional() })
  .nullish();

const Summary = z.object({
  node: z.object({
    memory: Memory,
    systemContainers: z.array(z.object({ name: z.string(), memory: Memory })).nullish(),
  }),
  pods: z
    .array(
      z.object({ podRef: z.object({ name: z.string(), namespace: z.string() }), memory: Memory }),
    )
    .nullish(),
});

/** Reads the kubelet's `stats/summary`; null if the value is something else. */
export function toNodeMemory(json: unknown): NodeMemory | null {
  const summary = Summary.safeParse(json).data;
  if (!summary) return null;
  const user = (name: string, memory: z.infer<typeof Memory>): MemoryUser => ({
    name,
    bytes: memory?.workingSetBytes ?? 0,
  });
  return {
    availableBytes: summary.node.memory?.availableBytes ?? null,
    workingSetBytes: summary.node.memory?.workingSetBytes ?? null,
    pods: (summary.pods ?? [])
      .map(({ podRef, memory }) => user(`${podRef.namespace}/${podRef.name}`, memory))
      .toSorted((a, b) => b.bytes - a.bytes),
    system: (summary.node.systemContainers ?? []).map(({ name, memory }) => user(name, memory)),
  };
}
