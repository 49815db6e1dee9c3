import type { Clue, OwnLabels } from '../../../core/node/alert-labels.ts';
import type { PodFate, PodName } from '../../../core/node/pod-fate.ts';
import type { Problem } from '../../../core/node/problem.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import { findPods, type PodSearch, type RecallPod } from './find-pod.ts';
import { findCalled, type FoundNodes } from './node-lists.ts';

export type SearchPods = (clusters: readonly Cluster[], pod: PodName) => Promise<PodSearch>;

export function ownLabelsOf(clusters: readonly Cluster[]): OwnLabels {
  return {
    node: clusters.map(({ config }) => config.PROMETHEUS_NODE_LABEL),
    cluster: clusters.flatMap(({ config }) => config.PROMETHEUS_CLUSTER_LABEL ?? []),
  };
}

/** The nodes of the first clue that leads to any. A clue must match whole, unlike a typed name. */
export async function followClues(
  clusters: readonly Cluster[],
  clues: readonly Clue[],
  searchPods: SearchPods,
): Promise<FoundNodes> {
  let problem: Problem | null = null;
  for (const clue of clues) {
    const followed = await (clue.kind === 'node'
      ? findCalled(clusters, [clue.name])
      : followPod(clusters, clue, searchPods));
    problem ??= followed.problem;
    if (followed.nodes.length > 0) return followed;
  }
  return { nodes: [], problem };
}

async function followPod(
  clusters: readonly Cluster[],
  { namespace, name }: Clue & { kind: 'pod' },
  searchPods: SearchPods,
): Promise<FoundNodes> {
  const { found, problem } = await searchPods(clusters, { namespace, name });
  const homes = await Promise.all(
    found.map(({ cluster, fate }) => findCalled([cluster], fate.node ? [fate.node] : [])),
  );
  return {
    nodes: homes.flatMap(({ nodes }) => nodes),
    problem: problem ?? homes.find((home) => home.problem)?.problem ?? null,
  };
}

/** What became of the pod that an alert is about, if it is about one that can be found. */
export async function subjectPodOf(
  cluster: Cluster,
  clues: readonly Clue[],
  recall: RecallPod,
): Promise<PodFate | null> {
  const clue = clues.find((each) => each.kind === 'pod');
  if (!clue?.isSubject) return null;
  const [only, another] = (await findPods([cluster], clue, recall)).found;
  return only && !another ? only.fate : null;
}
