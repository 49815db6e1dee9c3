import { setTimeout as delay } from 'node:timers/promises';
import { distance } from 'fastest-levenshtein';
import { hostOf } from '../../../core/node/alert-labels.ts';
import type { NodeInfo } from '../../../core/node/node.ts';
import {
  type Attempt,
  attempt,
  type Problem,
  ProblemError,
  unknownNode,
} from '../../../core/node/problem.ts';
import { keyOf } from '../../../core/node/target.ts';
import { MINUTE_MS, SECOND_MS, truncate } from '../../../core/node/units.ts';
import { clusterNamed } from '../../../platform/access/clusters.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import { namesOf } from './node-names.ts';

export interface FoundNode {
  readonly cluster: Cluster;
  readonly node: NodeInfo;
}

export type Resolution =
  /** `certain` when it is the node's whole name, and no other cluster could hold it too. */
  | { readonly kind: 'found'; readonly target: FoundNode; readonly certain: boolean }
  | { readonly kind: 'ambiguous'; readonly targets: readonly FoundNode[] }
  | {
      readonly kind: 'unknown';
      readonly name: string;
      readonly clusters: readonly Cluster[];
      readonly similar: readonly FoundNode[];
      /** Why some of the clusters could not be searched. */
      readonly problem: Problem | null;
      /** Null if no pod has the name either, or else why that is not known. Absent if none was sought. */
      readonly podProblem?: Problem | null;
    };

interface Listing {
  readonly targets: readonly FoundNode[];
  readonly complete: boolean;
  readonly problem: Problem | null;
}

const KNOWN_NAME_MAX_AGE_MS = 10 * MINUTE_MS;
const NEW_NAME_MAX_AGE_MS = 2 * SECOND_MS;
const SLOW_CLUSTER_MS = 1500;

/** Finds what a person typed among the nodes that exist, so that typed text never reaches a URL. */
export async function resolveNode(all: readonly Cluster[], typed: string): Promise<Resolution> {
  const { path, name } = splitName(typed);
  const clusters = path.length === 0 ? all : [clusterNamed(all, path.join('/'))];
  const isNamed = ({ node }: FoundNode): boolean => node.name === name;
  const isWhole = typed.toLowerCase().endsWith(name) && !typed.includes(':/');

  let listing = await listNodes(clusters, KNOWN_NAME_MAX_AGE_MS, SLOW_CLUSTER_MS);
  if (!listing.targets.some(isNamed)) listing = await listNodes(clusters, NEW_NAME_MAX_AGE_MS);
  const { targets, complete, problem } = listing;
  if (problem && targets.length === 0) throw new ProblemError(problem);

  const ways = [
    isNamed,
    ({ node }: FoundNode) => namesOf(node).has(name),
    ({ node }: FoundNode) => node.name.startsWith(`${name}.`),
    // `node-1` is another node than `node-10`, not short for it.
    ({ node }: FoundNode) =>
      name !== '' &&
      node.name.startsWith(name) &&
      !/\d\d/.test(node.name.slice(name.length - 1, name.length + 1)),
  ];
  const matches = ways.map((way) => targets.filter(way)).find((found) => found.length > 0) ?? [];
  const [target, another] = matches;
  if (another) return { kind: 'ambiguous', targets: matches };
  if (target) return { kind: 'found', target, certain: complete && isWhole && isNamed(target) };
  return { kind: 'unknown', name, clusters, similar: similarTo(name, targets), problem };
}

/** `[CLUSTER/][node/]NAME[:PORT]`, a URL, or a provider's id, whose slashes are its own. */
function splitName(typed: string): { path: string[]; name: string } {
  const text = hostOf(typed);
  if (text.includes('://')) return { path: [], name: text };
  const path = text.replace(/(^|\/)(nodes?|no)\/(?=[^/]+$)/, '$1').split('/');
  return { name: hostOf(path.pop() ?? ''), path };
}

/** For the terminal, where a name that is not enough is an error. */
export function onlyNode(
  clusters: readonly Cluster[],
  typed: string,
  resolution: Resolution,
): FoundNode {
  if (resolution.kind === 'found') return resolution.target;
  const names = (targets: readonly FoundNode[]): string =>
    targets
      .slice(0, 10)
      .map((target) => (clusters.length > 1 ? `${target.cluster.name}/` : '') + target.node.name)
      .join(', ');
  if (resolution.kind === 'ambiguous') {
    const cause = `\`${truncate(typed, 100)}\` fits several nodes.`;
    const next = `Choose one: ${names(resolution.targets)}.`;
    throw new ProblemError({ code: 'ambiguous-node', cause, next });
  }
  const { similar, problem, podProblem } = resolution;
  const { cause, ...unknown } = unknownNode(typed);
  const hint = similar.length > 0 && { next: `Did you mean ${names(similar)}?` };
  const caveat = podProblem && !hint ? ` ${podProblem.cause}` : '';
  throw new ProblemError(problem ?? { ...unknown, cause: cause + caveat, ...hint });
}

/** The node that a button's `keyOf` stands for. */
export async function resolveKey(clusters: readonly Cluster[], key: string): Promise<FoundNode> {
  const hasKey = ({ cluster, node }: FoundNode): boolean => keyOf(cluster.name, node.name) === key;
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
export async function searchNodes(
  clusters: readonly Cluster[],
  text: string,
): Promise<FoundNode[]> {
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
  const targetsOf = async (cluster: Cluster): Promise<FoundNode[]> =>
    (await cluster.nodes.recent(maxAgeMs)).map((node) => ({ cluster, node }));
  const results: (Attempt<FoundNode[]> | null)[] = await Promise.all(
    clusters.map((cluster) => Promise.race([attempt(targetsOf(cluster)), ...giveUp])),
  );
  return {
    targets: results.flatMap((result) => (result?.ok ? result.value : [])),
    complete: results.every((result) => result?.ok),
    problem: results.find((result) => result?.ok === false)?.problem ?? null,
  };
}

function similarTo(name: string, targets: readonly FoundNode[]): FoundNode[] {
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
