import { groupBy } from './group-by.ts';
import type { PodIncident } from './pod-incidents.ts';

/** A pod's name. Without a namespace it may be in any. */
export interface PodName {
  readonly namespace: string | null;
  readonly name: string;
}

export type PodQuery = PodName | { readonly ip: string };

export interface PlacedIncident extends PodIncident {
  /** A pod of a StatefulSet comes back under the same name, often on another node. */
  readonly node: string | null;
}

/** Where a pod is or was, and what befell it. */
export interface PodFate {
  /** `namespace/name`. */
  readonly pod: string;
  /** Null if it was never scheduled. */
  readonly node: string | null;
  /** Kubernetes' phase, or `Gone`. */
  readonly phase: string;
  /** Latest first. */
  readonly incidents: readonly PlacedIncident[];
}

export const GONE = 'Gone';

export function isNamed(pod: string, { namespace, name }: PodName): boolean {
  return namespace === null ? pod.endsWith(`/${name}`) : pod === `${namespace}/${name}`;
}

/** One fate for each pod, from accounts that overlap. The first that knows a fact is believed. */
export function mergeFates(accounts: readonly PodFate[]): PodFate[] {
  return [...groupBy(accounts, ({ pod }) => pod).values()].map((same) => {
    const all = same.flatMap(({ incidents }) => incidents);
    const latest = [...groupBy(all, ({ kind }) => kind).values()].map((ofKind) =>
      ofKind.reduce((a, b) => (timeOf(b) > timeOf(a) ? b : a)),
    );
    const node = same.find((account) => account.node !== null)?.node ?? null;
    return { ...same[0], node, incidents: latest.sort((a, b) => timeOf(b) - timeOf(a)) };
  });
}

function timeOf({ atMs }: PodIncident): number {
  return atMs ?? 0;
}
