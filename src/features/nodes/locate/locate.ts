import { isIP } from 'node:net';
import { uniq, uniqBy } from 'es-toolkit/array';
import { type Clue, cluesIn, clusterIn, hostOf } from '../../../core/node/alert-labels.ts';
import {
  isPastedAlert,
  labelSetsIn,
  MAX_PASTED_LENGTH,
  podInProse,
  possibleNamesIn,
} from '../../../core/node/pasted-alert.ts';
import type { PodFate, PodName } from '../../../core/node/pod-fate.ts';
import { badCommand, type Problem, ProblemError } from '../../../core/node/problem.ts';
import { formatCount, HOUR_MS, someOf, truncate } from '../../../core/node/units.ts';
import { clusterNamed, clustersLabelled, findCluster } from '../../../platform/access/clusters.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import { findPods, type FoundPod, type PodSearch, type RecallPod } from './find-pod.ts';
import { followClues, ownLabelsOf, type SearchPods, subjectPodOf } from './follow-clues.ts';
import { findCalled, type FoundNodes, listNodes } from './node-lists.ts';
import { type Resolution, resolveNode } from './resolve-node.ts';

/** The node that someone means, and the pod that led to it, if they named one. */
export interface Located {
  readonly resolution: Resolution;
  readonly pod?: PodFate;
  /** Set for a workload on several nodes. Each is `CLUSTER/NODE`, and those that lost a pod come first. */
  readonly workload?: { readonly name: string; readonly nodes: readonly string[] };
}

/** Enough for buttons to choose from. Each may cost a search for a pod. */
const MAX_PASTED_ALERTS = 10;

/** Listing every pod of a larger cluster would take too long, and happen at every typo. */
const MAX_NODES_FOR_ALL_PODS = 100;

/** As kubectl has them, before a pod's or a workload's name. */
export const KINDS = 'pods?|po|deploy(?:ment)?s?|statefulsets?|sts|daemonsets?|ds|(?:cron)?jobs?';

/** Finds the node for what someone typed: a node's name or address, a pod, a workload or a pasted alert. */
export async function locate(
  clusters: readonly Cluster[],
  typed: string,
  recall: RecallPod,
): Promise<Located> {
  if (typed.length > MAX_PASTED_LENGTH) {
    const cause = `That is more than ${formatCount(MAX_PASTED_LENGTH)} characters.`;
    throw badCommand(cause, 'Paste one alert, or only its labels.');
  }
  const [, podPath] = new RegExp(`^(?:${KINDS})[/ ]\\s*(\\S+)$`, 'i').exec(typed) ?? [];
  if (podPath) return locatePod(clusters, podPath, recall);
  if (isPastedAlert(typed)) return locateAlert(clusters, typed, recall);
  const [first = '', second] = typed.split('/');
  const isPodPath = second && !/^(nodes?|no)$|:/i.test(first) && !findCluster(clusters, first);
  if (isPodPath) return locatePod(clusters, typed, recall, first);

  const resolution = await resolveNode(clusters, typed);
  if (resolution.kind !== 'unknown') return { resolution };
  const search = await searchPods(clusters, typed, recall);
  if (search.found.length > 0) return homeOf(search, typed);
  return { resolution: { ...resolution, podProblem: search.problem } };
}

/** `orCluster` is a namespace that may have been meant as a cluster. */
async function locatePod(
  clusters: readonly Cluster[],
  path: string,
  recall: RecallPod,
  orCluster?: string,
): Promise<Located> {
  const search = await searchPods(clusters, path, recall);
  if (search.found.length > 0) return homeOf(search, path);
  const { code, cause, next } = search.problem ?? {
    code: 'unknown-pod',
    cause: `There is no pod ${shown(path)}, no workload of that name, and no record of either.`,
    next: "Give its whole name with its namespace, or its node's.",
  };
  if (orCluster === undefined) throw new ProblemError({ code, cause, next });
  const names = clusters.map(({ name }) => name).join(', ');
  throw new ProblemError({
    code: 'unknown-cluster',
    cause: `There is no cluster named ${shown(orCluster)} here. ${cause}`,
    next: `${next} Choose from: ${names}.`,
  });
}

/** `[CLUSTER/][NAMESPACE/]NAME`, or an address. A namespace can have the name of a cluster. */
async function searchPods(
  clusters: readonly Cluster[],
  path: string,
  recall: RecallPod,
): Promise<PodSearch> {
  const [last = '', before, clusterName] = hostOf(path).split('/').reverse();
  const name = hostOf(last);
  const among = clusterName === undefined ? clusters : [clusterNamed(clusters, clusterName)];
  const named = clusterName === undefined && findCluster(clusters, before ?? '');
  const search = await searchIn(among, { namespace: before ?? null, name }, recall);
  return named && search.found.length === 0
    ? searchIn([named], { namespace: null, name }, recall)
    : search;
}

/** For a pod, and failing that for a workload's pods. */
async function searchIn(
  clusters: readonly Cluster[],
  name: PodName,
  recall: RecallPod,
): Promise<PodSearch> {
  if (isIP(name.name)) return findPods(clusters, { ip: name.name }, recall);
  const search = await findPods(clusters, name, recall);
  if (search.found.length > 0) return search;
  const { nodes } = await listNodes(name.namespace ? [] : clusters, { maxAgeMs: HOUR_MS });
  const workload = nodes.length <= MAX_NODES_FOR_ALL_PODS ? 'among-all' : 'by-labels';
  return findPods(clusters, { ...name, workload }, recall);
}

async function homeOf({ found }: PodSearch, typed: string): Promise<Located> {
  const isPod = found.some(({ fate }) => fate.pod.endsWith(`/${typed.split('/').at(-1)}`));
  const nameOf = ({ pod, workload }: PodFate): string =>
    isPod ? pod : (workload?.split(' ')[1] ?? pod);
  const names = uniq(found.map(({ cluster, fate }) => `\`${cluster.name}/${nameOf(fate)}\``));
  const rank = ({ fate }: FoundPod): number =>
    Number(fate.incidents.length > 0) + 2 * Number(fate.node !== null);
  const ranked = found.toSorted((a, b) => rank(b) - rank(a));
  const [first] = ranked;
  if (!first || names.length > 1) {
    throw new ProblemError({
      code: 'ambiguous-pod',
      cause: `${shown(typed)} fits several pods.`,
      next: `Name one: ${someOf(names, 5)}.`,
    });
  }
  const { cluster, fate } = first;
  const homes = uniq(ranked.flatMap((each) => each.fate.node ?? []));
  if (homes.length > 1) {
    const { nodes: targets } = await findCalled([cluster], homes);
    const nodes = homes.map((node) => `${cluster.name}/${node}`);
    return {
      resolution: { kind: 'ambiguous', targets },
      workload: { name: fate.workload ?? typed, nodes },
    };
  }
  if (fate.node === null) {
    throw new ProblemError({
      code: 'pod-without-node',
      cause: `The pod \`${fate.pod}\` is on no node.`,
      next: '`kubectl describe pod` says what keeps it from being scheduled.',
    });
  }
  const node = await cluster.nodes.get(fate.node);
  const resolution: Resolution = node
    ? { kind: 'found', target: { cluster, node }, certain: false }
    : { kind: 'unknown', name: fate.node, clusters: [cluster], similar: [], problem: null };
  return { resolution, pod: fate };
}

/** By its labels, and failing that by its sentences. */
async function locateAlert(
  all: readonly Cluster[],
  text: string,
  recall: RecallPod,
): Promise<Located> {
  const own = ownLabelsOf(all);
  const sets = labelSetsIn(text, own).slice(0, MAX_PASTED_ALERTS);
  const labels = uniq(sets.flatMap((each) => clusterIn(each, own) ?? []));
  // Alerts that are sent together may state their cluster once.
  const common = labels.length > 0 ? labels : [null];
  const pod = podInProse(text);
  const told: Clue[] = pod ? [{ kind: 'pod', ...pod, isSubject: true }] : [];
  const alerts = [...sets, {}].flatMap((each, at) => {
    const label = clusterIn(each, own);
    const clues = at < sets.length ? cluesIn(each, own) : told;
    return (label ? [label] : common).map((name) => ({ label: name, clues }));
  });

  const seekPods: SearchPods = (among, name) => findPods(among, name, recall);
  const followed = await Promise.all(
    alerts.map(({ label, clues }) =>
      inCluster(all, label, (among) => followClues(among, clues, seekPods)),
    ),
  );
  if (followed.every(({ nodes }) => nodes.length === 0)) {
    // Label values are not tried again as names: an address that gave no clue is an exporter's.
    const dismissed = new Set(sets.flatMap((each) => Object.values(each)));
    const words = possibleNamesIn(text).filter((word) => !dismissed.has(word));
    for (const label of common)
      followed.push(await inCluster(all, label, (among) => findCalled(among, words.map(hostOf))));
  }
  const targets = uniqBy(
    followed.flatMap(({ nodes }) => nodes),
    ({ cluster, node }) => `${cluster.name}/${node.name}`,
  );
  const [target, another] = targets;
  if (another) return { resolution: { kind: 'ambiguous', targets } };
  const clues = alerts.flatMap((each) => each.clues);
  if (!target) {
    throw new ProblemError(followed.find(({ problem }) => problem)?.problem ?? noNodeIn(clues));
  }
  return {
    resolution: { kind: 'found', target, certain: false },
    pod: (await subjectPodOf(target.cluster, clues, recall)) ?? undefined,
  };
}

/** For a cluster that is not known here, a node that fits is only named: it may be a namesake. */
async function inCluster(
  all: readonly Cluster[],
  label: string | null,
  search: (among: readonly Cluster[]) => Promise<FoundNodes>,
): Promise<FoundNodes> {
  const clusters = clustersLabelled(all, label);
  if (label === null || clusters.length > 0) return search(clusters);
  const { nodes, problem } = await search(all);
  if (nodes.length === 0) return { nodes, problem };
  const names = nodes.map(({ cluster, node }) => `\`${cluster.name}/${node.name}\``);
  return {
    nodes: [],
    problem: {
      code: 'unknown-cluster',
      cause: `The alert is of the cluster ${shown(label)}, and no cluster goes by that name here.`,
      next: `If it means ${someOf(names)}, check that, and add the alert's name for the cluster to ALERT_CLUSTER_NAMES.`,
    },
  };
}

function noNodeIn(clues: readonly Clue[]): Problem {
  const tried = someOf(uniq(clues.map(({ name }) => shown(name))));
  return {
    code: 'unknown-node',
    cause: `That was read as an alert, and it names no node or pod that is known here${tried && `: ${tried}`}.`,
    next: "Give a node's or a pod's name, or see `/kubelet-check help`.",
  };
}

function shown(typed: string): string {
  return `\`${truncate(typed.replaceAll('`', ''), 120)}\``;
}
