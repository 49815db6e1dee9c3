import { z } from 'zod';
import { PodFactsSchema } from './pod-facts.ts';
import { parseQuantity } from './quantity.ts';

/** Something that a shortage did to a pod. */
export const PodIncidentSchema = z.object({
  kind: z.enum(['oom-killed', 'evicted']),
  /** `namespace/name`. */
  pod: z.string(),
  /** Null where the pod's status does not say. */
  atMs: z.number().nullable(),
  /** For an OOM kill: the memory limit that applied to the container, and its restarts. */
  limitBytes: z.number().nullable(),
  restarts: z.number(),
  /** What it held, where the eviction's message or the kernel's report says. */
  usedBytes: z.number().optional(),
  facts: PodFactsSchema.optional(),
  /** From the kernel's report only: what ran out. `pod` is then the name of a process. */
  shortage: z.enum(['own-limit', 'node', 'unclear']).optional(),
  /** For an eviction whose message gives another reason, such as the disk. */
  isNotForMemory: z.boolean().optional(),
});
export type PodIncident = Readonly<z.infer<typeof PodIncidentSchema>>;

const Time = z.string().nullish();
const State = z
  .object({ terminated: z.object({ reason: z.string().nullish(), finishedAt: Time }).nullish() })
  .nullish();
const Statuses = z
  .array(
    z.object({
      name: z.string(),
      restartCount: z.number().nullish(),
      state: State,
      lastState: State,
    }),
  )
  .nullish();
const Resources = z
  .object({ limits: z.object({ memory: z.string().nullish() }).nullish() })
  .nullish();
const Containers = z.array(z.object({ name: z.string(), resources: Resources })).nullish();

/** A pod's spec can hold secrets in its environment, so nothing but these fields is kept. */
const Pod = z.object({
  metadata: z.object({ namespace: z.string(), name: z.string() }),
  spec: z.object({ containers: Containers, initContainers: Containers, resources: Resources }),
  status: z.object({
    reason: z.string().nullish(),
    message: z.string().nullish(),
    conditions: z.array(z.object({ type: z.string(), lastTransitionTime: Time })).nullish(),
    containerStatuses: Statuses,
    initContainerStatuses: Statuses,
  }),
});
type Pod = z.infer<typeof Pod>;

const PodList = z.object({ items: z.array(z.unknown()).nullable() });

/** Reads a list of pods, such as the kubelet's `/pods`, latest first; null if it is something else. */
export function toPodIncidents(json: unknown): PodIncident[] | null {
  const list = PodList.safeParse(json).data;
  if (!list) return null;
  return (list.items ?? [])
    .flatMap((item) => Pod.safeParse(item).data ?? [])
    .flatMap((pod) => (pod.status.reason === 'Evicted' ? [evictionOf(pod)] : killsOf(pod)))
    .sort((a, b) => (b.atMs ?? 0) - (a.atMs ?? 0));
}

function evictionOf(pod: Pod): PodIncident {
  const disruption = pod.status.conditions?.find(({ type }) => type === 'DisruptionTarget');
  const atMs = timeOf(disruption?.lastTransitionTime);
  const isNotForMemory = !/memory/i.test(pod.status.message ?? 'memory');
  return { kind: 'evicted', pod: nameOf(pod), atMs, limitBytes: null, restarts: 0, isNotForMemory };
}

function killsOf(pod: Pod): PodIncident[] {
  const { containerStatuses, initContainerStatuses } = pod.status;
  return [...(containerStatuses ?? []), ...(initContainerStatuses ?? [])].flatMap((status) => {
    const end = status.state?.terminated ?? status.lastState?.terminated;
    if (end?.reason !== 'OOMKilled') return [];
    return {
      kind: 'oom-killed',
      pod: nameOf(pod),
      atMs: timeOf(end.finishedAt),
      limitBytes: limitOf(pod, status.name),
      restarts: status.restartCount ?? 0,
    };
  });
}

function limitOf({ spec }: Pod, containerName: string): number | null {
  const containers = [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
  const own = containers.find(({ name }) => name === containerName)?.resources?.limits?.memory;
  return parseQuantity(own ?? spec.resources?.limits?.memory ?? undefined);
}

function nameOf({ metadata }: Pod): string {
  return `${metadata.namespace}/${metadata.name}`;
}

function timeOf(text: z.infer<typeof Time>): number | null {
  return Date.parse(text ?? '') || null;
}
