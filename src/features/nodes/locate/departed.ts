import pTimeout from 'p-timeout';
import { type NodeInfo, toNodeInfo } from '../../../core/node/node.ts';
import { attempt, ProblemError } from '../../../core/node/problem.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import type { Departed, NodeRepository } from '../node-repository.ts';
import type { Located } from './locate.ts';
import type { FoundNode } from './node-lists.ts';
import { resolveNode } from './resolve-node.ts';

/** A slow API server must not hold up a check twice. */
const PATIENCE = { milliseconds: 1500, fallback: () => undefined };

export interface Sought extends Located {
  /** Set if the node has left its cluster, and something is kept of it. */
  readonly departed?: Departed;
}

/** Runs a search among the nodes that exist, and failing that among those that have left. */
export async function seek(
  nodes: NodeRepository,
  clusters: readonly Cluster[],
  search: (among: readonly Cluster[]) => Promise<Located>,
): Promise<Sought> {
  const amongDeparted = async (
    among: readonly Cluster[],
    again: typeof search,
  ): Promise<Sought | null> => {
    const located = await again(await Promise.all(among.map((each) => withDeparted(nodes, each))));
    const { resolution } = located;
    const departed = resolution.kind === 'found' && (await keptOf(nodes, resolution.target));
    return departed ? { ...located, departed } : null;
  };
  const live = await attempt(search(clusters));
  if (!live.ok) {
    const isUnknown = live.problem.code === 'unknown-node';
    const gone = isUnknown && (await amongDeparted(clusters, search).catch(() => null));
    if (gone) return gone;
    throw new ProblemError(live.problem);
  }
  const { resolution } = live.value;
  if (resolution.kind === 'ambiguous') return live.value;
  // The list in which it was found may be minutes old.
  if (resolution.kind === 'found')
    return { ...live.value, departed: await pTimeout(keptOf(nodes, resolution.target), PATIENCE) };
  const gone = await amongDeparted(resolution.clusters, async (among) => ({
    resolution: await resolveNode(among, resolution.name),
  })).catch(() => null);
  return { ...live.value, departed: gone?.departed };
}

/** Undefined unless the API server says that the node is gone. */
async function keptOf(
  nodes: NodeRepository,
  { cluster, node }: FoundNode,
): Promise<Departed | undefined> {
  const now = await attempt(cluster.nodes.get(node.name));
  if (!now.ok || now.value !== null) return undefined;
  const target = { cluster: cluster.name, node: node.name };
  return (await nodes.lastKnown(target).catch(() => null)) ?? undefined;
}

/** The cluster, with a list of every node that has a history. Only their names are known. */
async function withDeparted(nodes: NodeRepository, cluster: Cluster): Promise<Cluster> {
  const names = await nodes.namesIn(cluster.name);
  const all = names.map((name) => toNodeInfo({ metadata: { name } }));
  const list = (): Promise<NodeInfo[]> => Promise.resolve(all);
  const live = cluster.nodes;
  const [get, getWhole] = [live.get.bind(live), live.getWhole.bind(live)];
  return { ...cluster, nodes: { list, recent: list, get, getWhole } };
}
