import { distance } from 'fastest-levenshtein';
import { hostOf } from '../../../core/node/alert-labels.ts';
import { type Problem, ProblemError } from '../../../core/node/problem.ts';
import { keyOf } from '../../../core/node/target.ts';
import { MINUTE_MS, SECOND_MS } from '../../../core/node/units.ts';
import { clusterNamed } from '../../../platform/access/clusters.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import { type FoundNode, listNodes, namesOf } from './node-lists.ts';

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

/** Cached lists are tried first. Only if they lack the name does the search wait for fresh ones. */
const CACHED = { maxAgeMs: 10 * MINUTE_MS, patienceMs: 1500 };
const FRESH = { maxAgeMs: 2 * SECOND_MS };

async function listFor(
  clusters: readonly Cluster[],
  isWanted: (found: FoundNode) => boolean,
): ReturnType<typeof listNodes> {
  const cached = await listNodes(clusters, CACHED);
  return cached.nodes.some(isWanted) ? cached : listNodes(clusters, FRESH);
}

/** Finds what a person typed among the nodes that exist, so that typed text never reaches a URL. */
export async function resolveNode(all: readonly Cluster[], typed: string): Promise<Resolution> {
  const { path, name } = splitName(typed);
  const clusters = path.length === 0 ? all : [clusterNamed(all, path.join('/'))];
  const isNamed = ({ node }: FoundNode): boolean => node.name === name;
  const isWhole = typed.toLowerCase().endsWith(name) && !typed.includes(':/');

  const { nodes: targets, isComplete, problem } = await listFor(clusters, isNamed);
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
  if (target) return { kind: 'found', target, certain: isComplete && isWhole && isNamed(target) };
  return { kind: 'unknown', name, clusters, similar: similarTo(name, targets), problem };
}

/** `[CLUSTER/][node/]NAME[:PORT]`, a URL, or a provider's id, whose slashes are its own. */
function splitName(typed: string): { path: string[]; name: string } {
  const text = hostOf(typed);
  if (text.includes('://')) return { path: [], name: text };
  const path = text.replace(/(^|\/)(nodes?|no)\/(?=[^/]+$)/, '$1').split('/');
  return { name: hostOf(path.pop() ?? ''), path };
}

/** The node that a button's `keyOf` stands for. */
export async function resolveKey(clusters: readonly Cluster[], key: string): Promise<FoundNode> {
  const hasKey = ({ cluster, node }: FoundNode): boolean => keyOf(cluster.name, node.name) === key;
  const { nodes: targets, problem } = await listFor(clusters, hasKey);
  const target = targets.find(hasKey);
  if (target) return target;
  throw new ProblemError(
    problem ?? {
      code: 'unknown-node',
      cause: 'That node is gone, or is not in a cluster that this channel may see.',
      next: '`/kubelet-check report NODE` gives what is kept of a deleted node.',
    },
  );
}

/** For a picker, which must answer at once: slow clusters are left out. */
export async function searchNodes(
  clusters: readonly Cluster[],
  text: string,
): Promise<FoundNode[]> {
  const { nodes: targets } = await listNodes(clusters, CACHED);
  const wanted = text.trim().toLowerCase();
  return targets.filter(({ cluster, node }) =>
    [`${cluster.name}/${node.name}`, ...node.addresses].some((name) =>
      name.toLowerCase().includes(wanted),
    ),
  );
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
