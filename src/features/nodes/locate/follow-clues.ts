import type { Clue, OwnLabels } from '../../../core/node/alert-labels.ts';
import type { PodFate, PodName } from '../../../core/node/pod-fate.ts';
import { type Problem, attempt } from '../../../core/node/problem.ts';
import { MINUTE_MS } from '../../../core/node/units.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import { type PodSearch, type RecallPod, findPods } from './find-pod.ts';
import { nodesCalled } from './node-names.ts';
import type { FoundNode } from './resolve-node.ts';

/** No alert fires on a node that is younger. */
const LIST_MAX_AGE_MS = MINUTE_MS;

export interface Followed {
  /** More than one where the clue fits several nodes. */
  readonly nodes: readonly FoundNode[];
  /** Why a cluster could not be searched. */
  readonly problem: Problem | null;
}

export type SearchPods = (clusters: readonly Cluster[], pod: PodName) => Promise<PodSearch>;

export function ownLabelsOf(clusters: readonly Cluster[]): OwnLabels {
  return {
    node: clusters.map(({ config }) => config.PROMETHEUS_NODE_LABEL),
    cluster: clusters.flatMap(({ config }) => config.PROMETHEUS_CLUSTER_LABEL ?? []),
  };
}

/** The nodes that the first fruitful clue leads to. Unlike a typed name, no clue is a prefix. */
export async function followClues(
  clusters: readonly Cluster[],
  clues: readonly Clue[],
  searchPods: SearchPods,
): Promise<Followed> {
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

/** The nodes that go by any of these names. */
export async function findCalled(
  clusters: readonly Cluster[],
  names: readonly string[],
): Promise<Followed> {
  const search = async (cluster: Cluster): Promise<FoundNode[]> => {
    const nodes = await cluster.nodes.recent(LIST_MAX_AGE_MS);
    const called = new Set(names.flatMap((name) => nodesCalled(nodes, name)));
    return [...called].map((node) => ({ cluster, node }));
  };
  const results = await Promise.all(clusters.map((cluster) => attempt(search(cluster))));
  return {
    nodes: results.flatMap((result) => (result.ok ? result.value : [])),
    problem: results.find((result) => !result.ok)?.problem ?? null,
  };
}

async function followPod(
  clusters: readonly Cluster[],
  { namespace, name }: Clue & { kind: 'pod' },
  searchPods: SearchPods,
): Promise<Followed> {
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
