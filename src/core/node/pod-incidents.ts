import { differenceWith } from 'es-toolkit/array';
import { sum } from 'es-toolkit/math';
import * as z from 'zod';
import { PodFactsSchema } from './pod-facts.ts';
import { parseQuantity } from './quantity.ts';
import { MINUTE_MS } from './units.ts';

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
  /** From files only: what ran out. In the kernel's report, `pod` is the name of a process. */
  shortage: z.enum(['own-limit', 'node', 'unclear']).optional(),
  /** For an eviction whose message gives another reason, such as the disk. */
  isNotForMemory: z.boolean().optional(),
  isOwnLimit: z.boolean().optional(),
});
export type PodIncident = Readonly<z.infer<typeof PodIncidentSchema>>;

/** One shortage evicts several pods, some seconds apart. */
export const ONE_SHORTAGE_MS = 5 * MINUTE_MS;

/** How the kubelet words an eviction for a pod's own disk limit, which is no trouble of the node's. */
const OWN_LIMIT = /exceeds? the (total )?limit|exceeded its local/;

/** A pod that a node under pressure turns away is `Evicted` too, though it never ran there. */
const REJECTED = /The node had condition/;

/** Reads the message of an evicted pod, or of its event. Null for one that was only turned away. */
export function toEviction(pod: string, atMs: number | null, message: string): PodIncident | null {
  if (REJECTED.test(message)) return null;
  // It names each container that used more than it had requested.
  const uses = [
    ...message.matchAll(/ was using (\w+), (?:request is|which exceeds its request of) (\w+)/g),
  ];
  const total = (group: number): number => sum(uses.map((use) => parseQuantity(use[group]) ?? 0));
  const isOwnLimit = OWN_LIMIT.test(message);
  const isNotForMemory = isOwnLimit || !/memory|^$/i.test(message);
  return {
    kind: 'evicted',
    pod,
    atMs,
    limitBytes: null,
    restarts: 0,
    isNotForMemory,
    ...(isOwnLimit && { isOwnLimit }),
    ...(uses.length > 0 &&
      !isNotForMemory && { usedBytes: total(1), facts: { requestBytes: total(2) } }),
  };
}

/** An event dates an eviction's start, and the pod's status its end. A node takes no pods for longer than this after one. */
const SAME_MS = { evicted: 4 * MINUTE_MS, 'oom-killed': 0 };

/** Latest first. Of two records of one incident, the one that was given first is kept. */
export function mergeIncidents<T extends PodIncident>(...lists: readonly (readonly T[])[]): T[] {
  const isSame = (a: T, b: T): boolean =>
    a.pod === b.pod &&
    a.kind === b.kind &&
    Math.abs((a.atMs ?? 0) - (b.atMs ?? 0)) <= SAME_MS[a.kind];
  return lists
    .reduce<T[]>((kept, list) => [...kept, ...differenceWith(list, kept, isSame)], [])
    .sort((a, b) => (b.atMs ?? 0) - (a.atMs ?? 0));
}
