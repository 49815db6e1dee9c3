import { createHash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { distance } from 'fastest-levenshtein';
import { type Attempt, type Problem, ProblemError, attempt } from '../problem.ts';
import { MINUTE_MS, SECOND_MS } from '../units.ts';
import type { Cluster } from './cluster.ts';
import type { NodeInfo } from './node.ts';

export interface Target {
  readonly cluster: Cluster;
  readonly node: NodeInfo;
}

export type Resolution =
  /** `certain` when it is the node's whole name, and no other cluster could hold it too. */
  | { readonly kind: 'found'; readonly target: Target; readonly certain: boolean }
  | { readonly kind: 'ambiguous'; readonly targets: readonly Target[] }
  | {
      readonly kind: 'unknown';
      readonly name: string;
      readonly clusters: readonly Cluster[];
      readonly similar: readonly Target[];
      /** Why some of the clusters could not be searched. */
      readonly problem: Problem | null;
    };

interface Listing {
  readonly targets: readonly Target[];
  readonly complete: boolean;
  readonly problem: Problem | null;
}

const KNOWN_NAME_MAX_AGE_MS = 10 * MINUTE_MS;
const NEW_NAME_MAX_AGE_MS = 2 * SECOND_MS;
const SLOW_CLUSTER_MS = 1500;

/** Finds what a person typed among the nodes that exist, so that typed text never reaches a URL. */
export async function resolveNode(all: readonly Cluster[], typed: string): Promise<Resolution> {
  const path = typed
    .toLowerCase()
    .replace(/(^|\/)(nodes?|no)\/(?=[^/]+$)/, '$1')
    .split('/');
  const name = path.pop() ?? '';
  const clusters = path.length === 0 ? all : [clusterNamed(all, path.join('/'))];
  const isNamed = ({ node }: Target): boolean => node.name === name;

  let listing = await listNodes(clusters, KNOWN_NAME_MAX_AGE_MS, SLOW_CLUSTER_MS);
  if (!listing.targets.some(isNamed)) listing = await listNodes(clusters, NEW_NAME_MAX_AGE_MS);
  const { targets, complete, problem } = listing;
  if (problem && targets.length === 0) throw new ProblemError(problem);

  const ways = [
    isNamed,
    ({ node }: Target) => node.addresses.some((address) => address.toLowerCase() === name),
    ({ node }: Target) => node.name.startsWith(`${name}.`),
    // `node-1` is another node than `node-10`, not short for it.
    ({ node }: Target) =>
      name !== '' &&
      node.name.startsWith(name) &&
      !/\d\d/.test(node.name.slice(name.length - 1, name.length + 1)),
  ];
  const matches = ways.map((way) => targets.filter(way)).find((found) => found.length > 0) ?? [];
  const [target, another] = matches;
  if (another) return { kind: 'ambiguous', targets: matches };
  if (target) return { kind: 'found', target, certain: complete && isNamed(target) };
  return { kind: 'unknown', name, clusters, similar: similarTo(name, targets), problem };
}

export function findCluster(clusters: readonly Cluster[], typed: string): Cluster | undefined {
  return clusters.find(({ name }) => name.toLowerCase() === typed.toLowerCase());
}

export function clusterNamed(clusters: readonly Cluster[], typed: string): Cluster {
  const cluster = findCluster(clusters, typed);
  if (cluster) return cluster;
  throw new ProblemError({
    code: 'unknown-cluster',
    cause: `There is no cluster named \`${typed}\` here.`,
    next: `Choose from: ${clusters.map(({ name }) => name).join(', ')}.`,
  });
}

/** A short opaque stand-in for a node, for buttons and menus: names are too long for them. */
export function keyOf(clusterName: string, nodeName: string): string {
  return createHash('sha256').update(`${clusterName}/${nodeName}`).digest('hex').slice(0, 24);
}

export async function resolveKey(clusters: readonly Cluster[], key: string): Promise<Target> {
  const hasKey = ({ cluster, node }: Target): boolean => keyOf(cluster.name, node.name) === key;
  const known = (await listNodes(clusters, KNOWN_NAME_MAX_AGE_MS, SLOW_CLUSTER_MS)).targets.find(
    hasKey,
  );
  if (known) return known;
  const { targets, problem } = await listNodes(clusters, NEW_NAME_MAX_AGE_MS);
  const target = targets.find(hasKey);
  if (target) return target;
  throw new ProblemError(
    problem ?? {
      code: 'unknown-node',
      cause: 'That node is gone, or is not in a cluster that this channel may see.',
      next: 'See the nodes that are there with `/kubelet-check all`.',
    },
  );
}

/** For a picker, which must answer at once: slow clusters are left out. */
export async function searchNodes(clusters: readonly Cluster[], text: string): Promise<Target[]> {
  const { targets } = await listNodes(clusters, KNOWN_NAME_MAX_AGE_MS, SLOW_CLUSTER_MS);
  const wanted = text.trim().toLowerCase();
  return targets.filter(({ cluster, node }) =>
    [`${cluster.name}/${node.name}`, ...node.addresses].some((name) =>
      name.toLowerCase().includes(wanted),
    ),
  );
}

async function listNodes(
  clusters: readonly Cluster[],
  maxAgeMs: number,
  patienceMs?: number,
): Promise<Listing> {
  const giveUp = patienceMs === undefined ? [] : [delay(patienceMs, null, { ref: false })];
  const targetsOf = async (cluster: Cluster): Promise<Target[]> =>
    (await cluster.nodes.recent(maxAgeMs)).map((node) => ({ cluster, node }));
  const results: (Attempt<Target[]> | null)[] = await Promise.all(
    clusters.map((cluster) => Promise.race([attempt(targetsOf(cluster)), ...giveUp])),
  );
  return {
    targets: results.flatMap((result) => (result?.ok ? result.value : [])),
    complete: results.every((result) => result?.ok),
    problem: results.find((result) => result?.ok === false)?.problem ?? null,
  };
}

function similarTo(name: string, targets: readonly Target[]): Target[] {
  const allowance = Math.min(6, Math.max(2, Math.floor(name.length / 4)));
  const editsTo = (other: string): number =>
    name.length > 2 && other.includes(name)
      ? 1
      : Math.min(distance(name, other), distance(name, other.split('.')[0] ?? ''));
  return targets
    .map((target) => ({ target, edits: editsTo(target.node.name) }))
    .filter(({ edits }) => edits <= allowance)
    .toSorted((a, b) => a.edits - b.edits)
    .slice(0, 3)
    .map(({ target }) => target);
}
