import { uniqBy, uniqWith } from 'es-toolkit/array';
import * as z from 'zod';
import { groupBy } from './group-by.ts';
import { NodeCauseSchema } from './node-cause.ts';
import { ONE_SHORTAGE_MS, type PodIncident, PodIncidentSchema } from './pod-incidents.ts';
import { MINUTE_MS } from './units.ts';

/** A pod's name. Without a namespace it may be in any. */
export interface PodName {
  readonly namespace: string | null;
  readonly name: string;
}

/** A workload's pods are sought among all of a namespace or a cluster, or else by their usual labels. */
export interface WorkloadQuery extends PodName {
  readonly workload: 'among-all' | 'by-labels';
}

export type PodQuery = PodName | WorkloadQuery | { readonly ip: string };

export const PlacedIncidentSchema = PodIncidentSchema.extend({
  /** A pod of a StatefulSet comes back under the same name, often on another node. */
  node: z.string().nullable(),
  /** What had filled the node, where that was seen in time. */
  cause: NodeCauseSchema.optional(),
  /** Only the kubelet's counter told of it, so its time is rough and its `pod` may be empty. */
  isCounted: z.boolean().optional(),
});
export type PlacedIncident = Readonly<z.infer<typeof PlacedIncidentSchema>>;

/** Where a pod is or was, and what befell it. */
export interface PodFate {
  /** `namespace/name`. */
  readonly pod: string;
  /** Null if it was never scheduled. */
  readonly node: string | null;
  /** What makes the pod: "StatefulSet batch/etl". */
  readonly workload?: string;
  /** Kubernetes' phase, or `Gone`. */
  readonly phase: string;
  /** Latest first. */
  readonly incidents: readonly PlacedIncident[];
}

export const GONE = 'Gone';

export function isNamed(pod: string, { namespace, name }: PodName): boolean {
  return namespace === null ? pod.endsWith(`/${name}`) : pod === `${namespace}/${name}`;
}

export function isOfWorkload(workload: string | undefined, name: PodName): boolean {
  return isNamed(workload?.split(' ')[1] ?? '', name);
}

/** One fate for each pod, from accounts that overlap. The first that knows a fact is believed. */
export function mergeFates(accounts: readonly PodFate[]): PodFate[] {
  return [...groupBy(accounts, ({ pod }) => pod).values()].map((same) => {
    const all = mergePlaced(same.flatMap(({ incidents }) => incidents));
    const node = same.find((account) => account.node !== null)?.node ?? null;
    return { ...same[0], node, incidents: uniqBy(all, ({ kind }) => kind) };
  });
}

/** The counter is read once a sweep, while a pod's status and its event agree to a few seconds. */
const SAME_EVICTION_MS = { counted: 15 * MINUTE_MS, named: MINUTE_MS };

/**
 * Latest first, with each incident once and the first cause that is given for it. A pod that is
 * killed again and again on one node counts once.
 */
export function mergePlaced(incidents: readonly PlacedIncident[]): PlacedIncident[] {
  const isSame = (a: PlacedIncident, b: PlacedIncident): boolean => {
    if (a.isCounted || b.isCounted) return apartMs(a, b) <= SAME_EVICTION_MS.counted;
    return a.pod === b.pod && (a.kind === 'oom-killed' || apartMs(a, b) <= SAME_EVICTION_MS.named);
  };
  const bestFirst = (a: PlacedIncident, b: PlacedIncident): number =>
    Number(!!a.isCounted) - Number(!!b.isCounted) || timeOf(b) - timeOf(a);
  return [...groupBy(incidents, ({ node, kind }) => `${node} ${kind}`).values()]
    .flatMap((group) =>
      uniqWith(group.toSorted(bestFirst), isSame).map((kept) => {
        const same = group.filter((each) => isSame(each, kept) && mayTellOf(each, kept, group));
        const { cause } = same.find((each) => each.cause) ?? kept;
        const { usedBytes } = same.find((each) => each.usedBytes) ?? kept;
        // An event does not name the pod's workload.
        const facts = cause?.name === kept.pod ? { ...cause.pod, ...kept.facts } : kept.facts;
        return { ...kept, cause, usedBytes, facts };
      }),
    )
    .sort((a, b) => timeOf(b) - timeOf(a));
}

/** A counted eviction tells only of the shortage that is nearest to it. */
function mayTellOf(
  record: PlacedIncident,
  kept: PlacedIncident,
  all: readonly PlacedIncident[],
): boolean {
  const named = record.isCounted ? all.filter(({ isCounted }) => !isCounted) : [];
  const nearestMs = Math.min(...named.map((each) => apartMs(record, each)));
  return apartMs(record, kept) <= Math.min(SAME_EVICTION_MS.counted, nearestMs + ONE_SHORTAGE_MS);
}

function apartMs(a: PodIncident, b: PodIncident): number {
  return Math.abs(timeOf(a) - timeOf(b));
}

function timeOf({ atMs }: PodIncident): number {
  return atMs ?? 0;
}
