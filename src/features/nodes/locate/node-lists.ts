import { setTimeout as delay } from 'node:timers/promises';
import type { NodeInfo } from '../../../core/node/node.ts';
import { attempt, type Attempt, type Problem } from '../../../core/node/problem.ts';
import { MINUTE_MS } from '../../../core/node/units.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';

export interface FoundNode {
  readonly cluster: Cluster;
  readonly node: NodeInfo;
}

export interface FoundNodes {
  readonly nodes: readonly FoundNode[];
  /** Why a cluster could not be searched. */
  readonly problem: Problem | null;
}

interface Listing {
  readonly maxAgeMs: number;
  /** A cluster that takes longer is left out. */
  readonly patienceMs?: number;
  /** All nodes by default. */
  readonly pick?: (nodes: readonly NodeInfo[]) => readonly NodeInfo[];
}

/** `isComplete` if every cluster answered. */
export async function listNodes(
  clusters: readonly Cluster[],
  { maxAgeMs, patienceMs, pick = (all) => all }: Listing,
): Promise<FoundNodes & { readonly isComplete: boolean }> {
  const giveUp = patienceMs === undefined ? [] : [delay(patienceMs, null, { ref: false })];
  const nodesOf = async (cluster: Cluster): Promise<FoundNode[]> =>
    pick(await cluster.nodes.recent(maxAgeMs)).map((node) => ({ cluster, node }));
  const results: (Attempt<FoundNode[]> | null)[] = await Promise.all(
    clusters.map((cluster) => Promise.race([attempt(nodesOf(cluster)), ...giveUp])),
  );
  return {
    nodes: results.flatMap((result) => (result?.ok ? result.value : [])),
    isComplete: results.every((result) => result?.ok),
    problem: results.find((result) => result?.ok === false)?.problem ?? null,
  };
}

/** The nodes that go by any of these names. A list from a minute ago will do: no alert fires sooner. */
export function findCalled(
  clusters: readonly Cluster[],
  names: readonly string[],
): Promise<FoundNodes> {
  return listNodes(clusters, {
    maxAgeMs: MINUTE_MS,
    pick: (nodes) => [...new Set(names.flatMap((name) => nodesCalled(nodes, name)))],
  });
}

type Index = ReadonlyMap<string, readonly NodeInfo[]>;

/** A storm of alerts looks up a thousand names in one list of nodes, so each list is indexed once. */
const INDEXES = new WeakMap<readonly NodeInfo[], Index>();

/** The nodes that go by this name: their own, an address, a cloud's id, or a host's short name. */
function nodesCalled(nodes: readonly NodeInfo[], name: string): readonly NodeInfo[] {
  const index = INDEXES.get(nodes) ?? indexOf(nodes);
  INDEXES.set(nodes, index);
  const called = index.get(name) ?? [];
  const named = called.filter((node) => node.name === name);
  return named.length > 0 ? named : called;
}

function indexOf(nodes: readonly NodeInfo[]): Index {
  const index = new Map<string, NodeInfo[]>();
  for (const node of nodes) {
    for (const name of namesOf(node)) {
      const sharing = index.get(name) ?? [];
      sharing.push(node);
      index.set(name, sharing);
    }
  }
  return index;
}

export function namesOf({ name, addresses, instanceIds, labels }: NodeInfo): Set<string> {
  // The first part of a name such as 10.0.3.7 is no host's name.
  const short = /^([a-z][^.]*)\./.exec(name)?.[1];
  const names = [name, short, labels['kubernetes.io/hostname'], ...addresses, ...instanceIds];
  return new Set(names.flatMap((each) => (each ? each.toLowerCase() : [])));
}
