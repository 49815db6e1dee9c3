import {
  GONE,
  isNamed,
  mergeFates,
  type PlacedIncident,
  type PodFate,
  type PodName,
  type PodQuery,
} from '../../../core/node/pod-fate.ts';
import { attempt, type Problem } from '../../../core/node/problem.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';

/** What the bot itself has seen befall a pod. It outlasts the cluster's events. */
export type RecallPod = (cluster: string, pod: PodName) => Promise<readonly PlacedIncident[]>;

export interface FoundPod {
  readonly cluster: Cluster;
  readonly fate: PodFate;
}

export interface PodSearch {
  readonly found: readonly FoundPod[];
  /** Why some cluster's pods could not be searched. */
  readonly problem: Problem | null;
}

export const NO_POD_RIGHT: Problem = {
  code: 'no-pod-right',
  cause: 'Finding a pod takes the right to list pods, which has not been granted.',
  next: "Give the node's name, or set the chart's value `podLookup: true`.",
};

/** The pods that exist under that name or address, or else those that once did. */
export async function findPods(
  clusters: readonly Cluster[],
  query: PodQuery,
  recall: RecallPod,
): Promise<PodSearch> {
  const searches = clusters.map((cluster) => searchIn(cluster, query, recall));
  return mergeSearches(await Promise.all(searches));
}

/**
 * For webhooks, where no person would notice a wrong node. The pod's past is used only if the list
 * of pods was read and lacks it, since it may have come back on another node.
 */
export async function findPodHome(
  cluster: Cluster,
  name: PodName,
  recall: RecallPod,
): Promise<PodSearch> {
  const listed = await attempt(cluster.pods.find(name));
  if (!listed.ok) return { found: [], problem: whyUnlisted(listed.problem) };
  const fates = listed.value.length > 0 ? listed.value : await pastOf(cluster, name, recall);
  return { found: mergeFates(fates).map((fate) => ({ cluster, fate })), problem: null };
}

/** The searches of several clusters as one. */
export function mergeSearches(searches: readonly PodSearch[]): PodSearch {
  const all = searches.flatMap(({ found }) => found);
  const present = all.filter(({ fate }) => fate.phase !== GONE);
  const problem = searches.find((search) => search.problem)?.problem ?? null;
  // A pod that has gone gives way to a namesake that exists, but not to its own workload's other pods.
  const isOfPresent = ({ cluster, fate }: FoundPod): boolean =>
    present.some(
      (each) =>
        each.fate === fate ||
        (!!fate.workload && each.fate.workload === fate.workload && each.cluster === cluster),
    );
  return { found: present.length > 0 ? all.filter(isOfPresent) : all, problem };
}

async function searchIn(cluster: Cluster, query: PodQuery, recall: RecallPod): Promise<PodSearch> {
  const listed = await attempt(cluster.pods.find(query));
  const present = listed.ok ? listed.value : [];
  const name = 'ip' in query ? nameOf(present[0]) : query;
  const past = name ? await pastOf(cluster, name, recall) : [];
  // Without the list of pods, nobody can say that one has gone.
  const known = listed.ok ? past : past.map((fate) => ({ ...fate, phase: 'Unknown' }));
  const found = mergeFates([...present, ...known]).map((fate) => ({ cluster, fate }));
  return { found, problem: listed.ok ? null : whyUnlisted(listed.problem) };
}

function whyUnlisted(problem: Problem): Problem {
  return problem.code === 'forbidden' ? NO_POD_RIGHT : problem;
}

/** Either source may be out of reach, and the other is still worth having. */
async function pastOf(cluster: Cluster, name: PodName, recall: RecallPod): Promise<PodFate[]> {
  const isWorkload = 'workload' in name;
  const [told, remembered] = await Promise.all([
    isWorkload ? [] : cluster.pods.pastOf(name).catch(() => []),
    recall(cluster.name, name).catch(() => []),
  ]);
  const fates = remembered.map((incident): PodFate => {
    const { pod, node, facts } = incident;
    return { pod, node, workload: facts?.workload, phase: GONE, incidents: [incident] };
  });
  return [...told, ...fates.filter(({ pod }) => isWorkload !== isNamed(pod, name))];
}

function nameOf(fate: PodFate | undefined): PodName | null {
  const [namespace, name] = fate?.pod.split('/') ?? [];
  return namespace && name ? { namespace, name } : null;
}
